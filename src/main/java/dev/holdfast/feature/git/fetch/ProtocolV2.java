package dev.holdfast.feature.git.fetch;

import dev.holdfast.feature.git.protocol.Packets;
import dev.holdfast.feature.git.protocol.VisibleRefs;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;

/** What comes before a fetch in protocol 2: the capabilities, and {@code ls-refs}. */
public final class ProtocolV2 {
    private static final String FETCH = "fetch=shallow wait-for-done filter sideband-all";
    private static final String PREFIX = "ref-prefix ";

    private ProtocolV2() {}

    public static Buffer capabilities() {
        Buffer out = Buffer.buffer();
        Stream.of("version 2", Packets.AGENT, "ls-refs=unborn", FETCH, "server-option", "object-format=sha1")
                .forEach(capability -> out.appendBuffer(Packets.line(capability)));
        return out.appendBuffer(Packets.flush());
    }

    /** Answers {@code ls-refs}. Lines of the request that are not arguments of that command are ignored. */
    static void listRefs(VisibleRefs visible, InputStream request, OutputStream out) throws IOException {
        Set<String> arguments = new HashSet<>();
        while (request.available() > 0) {
            Packets.read(request).map(Packets::fromWire).ifPresent(arguments::add);
        }
        List<String> given = arguments.stream()
                .filter(line -> line.startsWith(PREFIX))
                .map(line -> line.substring(PREFIX.length()))
                .sorted()
                .toList();
        List<String> prefixes = given.isEmpty() ? List.of("") : given;
        if (prefixes.stream().anyMatch(Constants.HEAD::startsWith)) {
            writeHead(visible, arguments, out);
        }
        boolean peel = arguments.contains("peel");
        String listed = null;
        for (String prefix : prefixes) {
            // The prefixes are sorted, so a prefix comes right after a shorter one that has already listed its refs.
            if (listed == null || !prefix.startsWith(listed)) {
                listed = prefix;
                for (Ref ref : (Iterable<Ref>) visible.startingWith(prefix)::iterator) {
                    ObjectId peeled = peel ? ref.getPeeledObjectId() : null;
                    String suffix = peeled == null ? "" : " peeled:" + peeled.name();
                    Packets.writeLine(out, ObjectId.toString(ref.getObjectId()) + " " + ref.getName() + suffix);
                }
            }
        }
        out.write(Packets.flush().getBytes());
    }

    private static void writeHead(VisibleRefs visible, Set<String> arguments, OutputStream out) throws IOException {
        String target = arguments.contains("symrefs") ? " symref-target:" + visible.defaultBranch() : "";
        Optional<Ref> head = visible.head();
        if (head.isPresent()) {
            Packets.writeLine(out, ObjectId.toString(head.get().getObjectId()) + " HEAD" + target);
        } else if (arguments.contains("unborn") && visible.headIsUnborn()) {
            Packets.writeLine(out, "unborn HEAD" + target);
        }
    }
}

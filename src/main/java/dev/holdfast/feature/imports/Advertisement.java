package dev.holdfast.feature.imports;

import dev.holdfast.feature.backup.staging.ForeignRefs;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryClaim;
import io.vertx.core.buffer.Buffer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.transport.PacketLineOut;

/** What a source says first, in version 0 of Git's protocol, which every server speaks: its refs, and what it is capable of. */
record Advertisement(ForeignRefs refs, Set<String> capabilities) {
    static final String ERROR = "ERR ";

    /** About two million refs. Those that are neither branches nor tags count too, but take no memory. */
    private static final long MAX_BYTES = 128 << 20;

    private static final String SYMREF = "symref=HEAD:";
    private static final Pattern REF = Pattern.compile("([0-9a-f]{40}) ([^\\x00]+)(?:\\x00(.*))?", Pattern.DOTALL);

    /** Blocks. Keeps the branches, the tags and {@code HEAD}. */
    static Advertisement read(SourceAnswer answer, SourceUrl source, MemoryClaim memory, ImportProgress progress) {
        Optional<String> line = answer.line();
        if (line.equals(Optional.of("# service=git-upload-pack"))) {
            line = answer.line().or(answer::line);
        }
        ForeignRefs refs = new ForeignRefs(memory);
        Set<String> capabilities = Set.of();
        for (long bytes = 0; line.isPresent(); line = answer.line()) {
            bytes += line.get().length();
            progress.delivered(line.get().length());
            if (bytes > MAX_BYTES) {
                throw Cause.REFUSED.because("The source's list of refs is larger than " + (MAX_BYTES >> 20) + " MiB.");
            }
            Matcher ref = REF.matcher(line.get());
            if (!ref.matches()) {
                throw notARef(line.get(), source);
            }
            if (isWanted(ref.group(2))) {
                refs.add(ref.group(2), new Sha(ref.group(1)));
            }
            if (ref.group(3) != null) {
                capabilities = Set.copyOf(List.of(ref.group(3).split(" ", -1)));
            }
        }
        capabilities.stream()
                .filter(capability -> capability.startsWith(SYMREF))
                .forEach(symref -> refs.headIs(symref.substring(SYMREF.length())));
        return new Advertisement(refs, capabilities);
    }

    /** The request for all the objects of the refs. */
    Buffer fetchRequest() throws IOException {
        String sideBand = Stream.of("side-band-64k", "side-band")
                .filter(capabilities::contains)
                .findFirst()
                .orElseThrow(() -> Cause.REFUSED.because("The source does not offer the side band of Git's protocol."));
        // Some servers insist on multi_ack_detailed over HTTP. A thin pack is whole when the client has nothing.
        String chosen = Stream.of(sideBand, "multi_ack_detailed", "thin-pack", "ofs-delta", "no-progress")
                .filter(capabilities::contains)
                .collect(Collectors.joining(" ", " ", ""));
        ByteArrayOutputStream request = new ByteArrayOutputStream();
        PacketLineOut lines = new PacketLineOut(request);
        for (Sha tip : refs.tips()) {
            lines.writeString("want " + tip + (request.size() == 0 ? chosen : "") + "\n");
        }
        lines.end();
        lines.writeString("done\n");
        return Buffer.buffer(request.toByteArray());
    }

    /** A name that ends in <code>^{}</code> only tells what a tag points at. */
    private static boolean isWanted(String name) {
        return name.equals(Constants.HEAD)
                || ((name.startsWith(Constants.R_HEADS) || name.startsWith(Constants.R_TAGS)) && !name.endsWith("^{}"));
    }

    private static Problem notARef(String line, SourceUrl source) {
        if (line.startsWith(ERROR)) {
            return Cause.REFUSED.because(
                    "The source refuses to list its refs. It says: " + source.quote(line.substring(ERROR.length())));
        }
        if (line.startsWith("shallow ")) {
            return Cause.REFUSED.because("The source is a shallow repository, and Holdfast needs the whole history.");
        }
        if (line.contains("object-format=sha256")) {
            return Cause.REFUSED.because(
                    "The source names its objects by SHA-256, and Holdfast stores only SHA-1 repositories.");
        }
        return SourceAnswer.malformed();
    }
}

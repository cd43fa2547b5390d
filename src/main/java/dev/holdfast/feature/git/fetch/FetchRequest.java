package dev.holdfast.feature.git.fetch;

import dev.holdfast.feature.git.protocol.Packets;
import dev.holdfast.feature.git.protocol.RefusedFetch;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.eclipse.jgit.lib.ObjectId;

/** One request of a fetch, in protocol 0 or 2. Each request stands alone: the client repeats all that earlier rounds agreed. */
final class FetchRequest {
    /** Room for over half a million wants. */
    private static final int MAX_BYTES = 32 << 20;

    /** The memory that each byte needs once it is parsed: a line of 50 bytes becomes a SHA in several sets. */
    private static final int MEMORY_PER_BYTE = 9;

    /** Protocol 2's arguments that have no value. Protocol 0 has them among its capabilities. */
    private static final Set<String> SWITCHES = Set.of(
            "thin-pack", "ofs-delta", "no-progress", "include-tag", "deepen-relative", "wait-for-done", "sideband-all");

    private final byte[] bytes;
    private final boolean version2;
    private final Set<ObjectId> wants = new LinkedHashSet<>();
    private final Set<ObjectId> haves = new LinkedHashSet<>();
    private final Set<ObjectId> shallows = new LinkedHashSet<>();
    private final Set<String> excluded = new LinkedHashSet<>();
    private final Set<String> options = new HashSet<>();
    private PartialCloneFilter filter = PartialCloneFilter.NONE;
    private OptionalLong since = OptionalLong.empty();
    private int depth;
    private boolean listsRefs;
    private boolean onlyBoundary;
    private boolean done;

    /** Reads the client's input to its end, and parses it. */
    FetchRequest(InputStream input, boolean gzip, boolean version2, MemoryClaim memory) throws IOException {
        this.bytes = readAll(input, gzip, memory);
        this.version2 = version2;
        if (version2) {
            readVersion2(stream());
        } else {
            readVersion0(stream());
        }
        if (depth > 0 && (since.isPresent() || !excluded.isEmpty())) {
            throw new RefusedFetch("a depth cannot be combined with --shallow-since or --shallow-exclude");
        }
    }

    InputStream stream() {
        return new ByteArrayInputStream(bytes);
    }

    boolean version2() {
        return version2;
    }

    /** Whether the request is protocol 2's {@code ls-refs}, whose arguments are left in the {@link #stream}. */
    boolean listsRefs() {
        return listsRefs;
    }

    Set<ObjectId> wants() {
        return wants;
    }

    Set<ObjectId> haves() {
        return haves;
    }

    /** The commits whose parents the client lacks. */
    Set<ObjectId> shallows() {
        return shallows;
    }

    /** Zero if the client asks for no depth. */
    int depth() {
        return depth;
    }

    /** The date of {@code --shallow-since}, in unsigned seconds. */
    OptionalLong since() {
        return since;
    }

    /** The refs and SHAs whose history is not wanted. */
    Set<String> excluded() {
        return excluded;
    }

    PartialCloneFilter filter() {
        return filter;
    }

    /** Whether the client chose this capability of protocol 0, or gave this argument of protocol 2. */
    boolean has(String option) {
        return options.contains(option);
    }

    /** Whether the client has sent its last haves. */
    boolean done() {
        return done;
    }

    boolean movesBoundary() {
        return depth > 0 || since.isPresent() || !excluded.isEmpty();
    }

    /** In protocol 0, a shallow client first asks only where its history will end. */
    boolean asksOnlyForBoundary() {
        return onlyBoundary;
    }

    /** The objects that must exist for the request to be answered. */
    List<Sha> requiredObjects() {
        Stream<ObjectId> bySha = excluded.stream().filter(ObjectId::isId).map(ObjectId::fromString);
        return Stream.concat(wants.stream(), bySha).map(Sha::of).toList();
    }

    private void readVersion0(InputStream in) throws IOException {
        for (Optional<String> line = Packets.read(in); line.isPresent(); line = Packets.read(in)) {
            List<String> words = List.of(line.get().split(" ", -1));
            if (wants.isEmpty() && words.size() > 2 && words.get(0).equals("want")) {
                options.addAll(words.subList(2, words.size()));
            }
            parseArgument(line.get());
        }
        onlyBoundary = in.available() == 0;
        Optional<String> line = onlyBoundary ? Optional.empty() : Packets.read(in);
        while (line.isPresent()) {
            if (!parseHave(line.get())) {
                throw Packets.malformed();
            }
            line = done ? Optional.empty() : Packets.read(in);
        }
    }

    private void readVersion2(InputStream in) throws IOException {
        for (Optional<String> line = Packets.read(in); line.isPresent(); line = Packets.read(in)) {
            parseCapability(line.get());
        }
        if (listsRefs || in.available() == 0) {
            return;
        }
        for (Optional<String> line = Packets.read(in); line.isPresent(); line = Packets.read(in)) {
            if (SWITCHES.contains(line.get())) {
                options.add(line.get());
            } else if (!parseHave(line.get())) {
                parseArgument(line.get());
            }
        }
    }

    private void parseCapability(String line) throws RefusedFetch {
        if (line.equals("command=ls-refs")) {
            listsRefs = true;
        } else if (line.startsWith("command=") && !line.equals("command=fetch")) {
            throw new RefusedFetch("only the commands ls-refs and fetch are served");
        } else if (line.startsWith("object-format=") && !line.equals("object-format=sha1")) {
            throw new RefusedFetch("only the object format sha1 is served");
        } else if (line.startsWith("want ")) {
            throw Packets.malformed();
        }
    }

    /** Reads a {@code have} or {@code done} line. Returns false for any other line. */
    private boolean parseHave(String line) {
        if (line.startsWith("have ")) {
            haves.add(Input.sha("have", line.substring("have ".length())).objectId());
            return true;
        }
        done |= line.equals("done");
        return line.equals("done");
    }

    private void parseArgument(String line) throws RefusedFetch {
        String[] words = line.split(" ", 2);
        String value = words.length > 1 ? words[1] : "";
        switch (words[0]) {
            case "want" -> wants.add(Input.sha("want", value.split(" ", 2)[0]).objectId());
            case "shallow" -> shallows.add(Input.sha("shallow", value).objectId());
            case "deepen" -> depth = parseDepth(value);
            case "deepen-since" -> since = OptionalLong.of(parseNumber(words[0], value));
            case "deepen-not" -> excluded.add(Packets.fromWire(value));
            case "filter" -> filter = filter.and(PartialCloneFilter.parse(Packets.fromWire(value)));
            default -> throw Packets.malformed();
        }
    }

    private static int parseDepth(String text) throws RefusedFetch {
        long depth = parseNumber("deepen", text);
        if (depth < 1 || depth > Integer.MAX_VALUE) {
            throw new RefusedFetch("the depth must be from 1 to " + Integer.MAX_VALUE);
        }
        return (int) depth;
    }

    private static long parseNumber(String keyword, String text) throws RefusedFetch {
        try {
            return Long.parseUnsignedLong(text);
        } catch (NumberFormatException e) {
            throw new RefusedFetch(keyword + " takes a whole number that is not negative");
        }
    }

    private static byte[] readAll(InputStream body, boolean gzip, MemoryClaim memory) throws IOException {
        try {
            byte[] request =
                    memory.metering(gzip ? new GZIPInputStream(body) : body, 1).readNBytes(MAX_BYTES + 1);
            if (request.length > MAX_BYTES) {
                throw ErrorCode.TOO_LARGE.because(
                        "A fetch may ask for at most 32 MiB of SHAs. Fetch fewer refs at a time.");
            }
            memory.take((long) MEMORY_PER_BYTE * request.length);
            return request;
        } catch (ZipException | EOFException e) {
            throw Packets.malformed();
        }
    }
}

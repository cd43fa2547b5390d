package dev.holdfast.transport;

import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.MemoryClaim;
import dev.holdfast.storage.ObjectStore;
import dev.holdfast.storage.Sha;
import io.vertx.core.buffer.Buffer;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.apache.commons.codec.digest.DigestUtils;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;

/**
 * One request of a fetch, in either protocol. It is checked before JGit sees it, since JGit fails on a client's mistake
 * just as it does on a damaged store.
 */
final class FetchRequest {
    /** Room for over half a million wants. */
    private static final int MAX_BYTES = 32 << 20;

    /** A line of 50 bytes becomes a SHA in several sets. */
    private static final int PARSED_COPIES = 8;

    private static final String RELATIVE = "deepen-relative";
    private static final Pattern DEEPEN = Pattern.compile("deepen \\d{1,10}");

    private final byte[] bytes;
    private final Set<Sha> named = new LinkedHashSet<>();
    private final Set<ObjectId> wants = new HashSet<>();
    private final Set<ObjectId> shallow = new HashSet<>();
    private boolean relative;
    private boolean negotiates;
    private boolean hasHistory;

    private FetchRequest(byte[] bytes) {
        this.bytes = bytes;
    }

    static FetchRequest read(InputStream body, boolean gzip, boolean version2, MemoryClaim memory) throws IOException {
        FetchRequest request = new FetchRequest(whole(body, gzip, memory));
        for (InputStream in = request.stream(); in.available() > 0; ) {
            String line = Packets.read(in).orElse("");
            if (line.equals("done") && !version2 && in.available() > 0) {
                throw Packets.malformed();
            }
            request.note(line);
        }
        return request;
    }

    InputStream stream() {
        return new ByteArrayInputStream(bytes);
    }

    /** The objects that must exist for it to be answered. */
    Set<Sha> named() {
        return named;
    }

    /** Whether the client has nothing yet, so that others will send the same request. */
    boolean isClone() {
        return negotiates && !hasHistory && shallow.isEmpty();
    }

    String digest() {
        return DigestUtils.sha256Hex(bytes);
    }

    /** In protocol 0, a shallow client first asks only where its history will end. */
    boolean asksOnlyForBoundary() {
        return !negotiates && !wants.isEmpty();
    }

    /** JGit knows no {@code --deepen}, so a depth from the client's boundary is restated as one from its wants. */
    InputStream withAbsoluteDepth(ObjectStore store) throws IOException {
        if (!relative) {
            return stream();
        }
        long boundary = boundaryDepth(store);
        Buffer restated = Buffer.buffer();
        for (InputStream in = stream(); in.available() > 0; ) {
            int start = bytes.length - in.available();
            String line = Packets.read(in).orElse("");
            if (DEEPEN.matcher(line).matches()) {
                long depth = boundary + Long.parseLong(line.substring("deepen ".length()));
                restated.appendBuffer(Packets.line("deepen " + Math.min(depth, Integer.MAX_VALUE)));
            } else if (line.startsWith("want ")) {
                restated.appendBuffer(Packets.line(line.replace(" " + RELATIVE, "")));
            } else if (!line.equals(RELATIVE)) {
                restated.appendBytes(bytes, start, bytes.length - in.available() - start);
            }
        }
        return new ByteArrayInputStream(restated.getBytes());
    }

    private void note(String line) {
        List<String> words = List.of(line.split(" ", -1));
        String argument = words.size() > 1 ? words.get(1) : "";
        switch (words.get(0)) {
            case "want" -> {
                Sha want = Sha.parse("want", argument);
                named.add(want);
                wants.add(want.objectId());
                relative |= words.contains(RELATIVE);
            }
            case "shallow" -> shallow.add(Sha.parse("shallow", argument).objectId());
            case "deepen-not" -> {
                if (ObjectId.isId(argument)) {
                    named.add(Sha.parse("deepen-not", argument));
                }
            }
            case "have" -> {
                negotiates = true;
                hasHistory = true;
            }
            case "done" -> negotiates = true;
            case RELATIVE -> relative = true;
            default -> {}
        }
    }

    /** The depth of the client's farthest boundary, so that none of its branches is cut shorter. */
    private long boundaryDepth(ObjectStore store) throws IOException {
        try (ObjectReader reader = store.reader();
                RevWalk walk = new RevWalk(reader)) {
            walk.setRetainBody(false);
            Set<RevCommit> level = new HashSet<>();
            for (ObjectId want : wants) {
                if (walk.peel(walk.parseAny(want)) instanceof RevCommit commit) {
                    level.add(commit);
                }
            }
            Set<RevCommit> seen = new HashSet<>(level);
            long farthest = 0;
            for (long depth = 1; !level.isEmpty(); depth++) {
                Set<RevCommit> parents = new HashSet<>();
                for (RevCommit commit : level) {
                    if (shallow.contains(commit)) {
                        farthest = depth;
                    } else {
                        walk.parseHeaders(commit);
                        Stream.of(commit.getParents()).filter(seen::add).forEach(parents::add);
                    }
                }
                level = parents;
            }
            // A client with no boundary here has all of this history, and keeps it.
            return farthest == 0 ? Integer.MAX_VALUE : farthest;
        }
    }

    private static byte[] whole(InputStream body, boolean gzip, MemoryClaim memory) throws IOException {
        try {
            byte[] request =
                    memory.metering(gzip ? new GZIPInputStream(body) : body, 1).readNBytes(MAX_BYTES + 1);
            if (request.length > MAX_BYTES) {
                throw ErrorCode.TOO_LARGE.because(
                        "A fetch may ask for at most 32 MiB of SHAs. Fetch fewer refs at a time.");
            }
            memory.take((long) PARSED_COPIES * request.length);
            return request;
        } catch (ZipException | EOFException e) {
            throw Packets.malformed();
        }
    }
}

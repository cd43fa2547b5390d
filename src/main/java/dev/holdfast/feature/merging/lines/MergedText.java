package dev.holdfast.feature.merging.lines;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.platform.limits.MemoryClaim;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The result of a merge, as pieces of the two sides and conflict markers. Nothing is copied until its size is known. JGit's {@code
 * MergeFormatter} writes markers of one size only, and never with CRLF.
 */
final class MergedText {
    private final List<ByteBuffer> pieces = new ArrayList<>();
    private final ByteBuffer opening;
    private final ByteBuffer divider;
    private final ByteBuffer closing;
    private final ByteBuffer lf = bytes("\n");
    private final ByteBuffer crlf = bytes("\r\n");
    private long size;
    private boolean clean = true;

    MergedText(ContentMerge.Markers markers) {
        this.opening = bytes("<".repeat(markers.size()) + " " + markers.oursLabel());
        this.divider = bytes("=".repeat(markers.size()));
        this.closing = bytes(">".repeat(markers.size()) + " " + markers.theirsLabel());
    }

    void add(ByteBuffer piece) {
        pieces.add(piece);
        size += piece.remaining();
    }

    void addConflict(ByteBuffer ours, ByteBuffer theirs, boolean withCrlf) {
        clean = false;
        for (ByteBuffer lines : List.of(opening, ours, divider, theirs, closing)) {
            add(lines);
            if (lines.hasRemaining() && lines.get(lines.limit() - 1) != '\n') {
                add(withCrlf ? crlf : lf);
            }
        }
    }

    long size() {
        return size;
    }

    ContentMerge.Result toResult(MemoryClaim memory) {
        memory.take(size);
        try {
            ByteBuffer content = ByteBuffer.allocate(Math.toIntExact(size));
            pieces.forEach(piece -> content.put(piece.duplicate()));
            return new ContentMerge.Result(content.array(), clean);
        } finally {
            memory.giveBack(size);
        }
    }

    private static ByteBuffer bytes(String text) {
        return ByteBuffer.wrap(text.getBytes(UTF_8));
    }
}

package dev.holdfast.feature.merging.lines;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.diff.lines.HistogramLineDiff;
import dev.holdfast.feature.history.diff.lines.HistogramLineDiff.TooComplexException;
import dev.holdfast.feature.history.diff.lines.TextLines;
import dev.holdfast.feature.merging.lines.MergeRegions.Choice;
import dev.holdfast.feature.merging.lines.MergeRegions.Region;
import dev.holdfast.platform.limits.MemoryClaim;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.Stream;
import org.eclipse.jgit.diff.Edit;

/**
 * Merges two versions of a text with their common base. The result is that of {@code git merge-tree}, byte for byte. A text that is past a
 * limit is never merged in another way than Git's: it becomes one conflict, of the two whole versions.
 */
public final class ContentMerge {
    /** The largest version that is merged. The caller checks this before it loads the versions. */
    public static final int MAX_BYTES = 16 << 20;

    /** In each version. */
    static final int MAX_LINES = 1_000_000;

    /** Only many conflicts with very long labels come to this much. */
    private static final int MAX_RESULT_BYTES = 4 * MAX_BYTES;

    /** The most memory that a merge takes for each line of the three versions, beyond the texts. */
    private static final int BYTES_PER_LINE = 64;

    private ContentMerge() {}

    /** What follows the first and the last marker of a conflict, and how many characters a marker has. Git's usual size is 7. */
    public record Markers(String oursLabel, String theirsLabel, int size) {}

    /** Unless it is clean, the content has conflict markers. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    public record Result(byte[] content, boolean clean) {}

    /** The caller has ruled out binary files. It claims the memory of the versions, and of the result if it keeps that. */
    public static Result of(ReadContext read, byte[] base, byte[] ours, byte[] theirs, Markers markers) {
        return of(read.memory(), read::checkLimit, base, ours, theirs, markers);
    }

    static Result of(MemoryClaim memory, Runnable checkLimit, byte[] base, byte[] ours, byte[] theirs, Markers markers) {
        if (Arrays.equals(base, ours)) {
            return new Result(theirs, true);
        }
        if (Arrays.equals(base, theirs) || Arrays.equals(ours, theirs)) {
            return new Result(ours, true);
        }
        var lines = Stream.of(base, ours, theirs).mapToLong(TextLines::count).summaryStatistics();
        if (lines.getMax() > MAX_LINES) {
            return oneConflict(ours, theirs, markers).toResult(memory);
        }
        long claimed = lines.getSum() * BYTES_PER_LINE;
        memory.take(claimed);
        try {
            HistogramLineDiff diff = new HistogramLineDiff(checkLimit);
            MergedText merged = merge(TextLines.of(base), TextLines.of(ours), TextLines.of(theirs), diff, markers);
            return (merged.size() <= MAX_RESULT_BYTES ? merged : oneConflict(ours, theirs, markers)).toResult(memory);
        } catch (TooComplexException e) {
            return oneConflict(ours, theirs, markers).toResult(memory);
        } finally {
            memory.giveBack(claimed);
        }
    }

    private static MergedText merge(TextLines base, TextLines ours, TextLines theirs, HistogramLineDiff diff, Markers markers) {
        MergedText merged = new MergedText(markers);
        int copied = 0;
        for (Region region : MergeRegions.of(base, ours, theirs, diff)) {
            if (region.choice() == Choice.OURS) {
                continue;
            }
            Edit lines = region.lines();
            merged.add(ours.range(copied, lines.getBeginA()));
            copied = lines.getEndA();
            ByteBuffer theirLines = theirs.range(lines.getBeginB(), lines.getEndB());
            if (region.choice() == Choice.THEIRS) {
                merged.add(theirLines);
            } else {
                merged.addConflict(ours.range(lines.getBeginA(), copied), theirLines, needsCrlf(base, ours, theirs, lines));
            }
        }
        merged.add(ours.range(copied, ours.size()));
        return merged;
    }

    private static MergedText oneConflict(byte[] ours, byte[] theirs, Markers markers) {
        MergedText merged = new MergedText(markers);
        merged.addConflict(ByteBuffer.wrap(ours), ByteBuffer.wrap(theirs), false);
        return merged;
    }

    /** Markers end in CRLF if the base's first line does, unless a side has a bare line feed just above the conflict. */
    private static boolean needsCrlf(TextLines base, TextLines ours, TextLines theirs, Edit conflict) {
        return base.size() > 0
                && base.hasCrlf(0)
                && allowsCrlf(ours, conflict.getBeginA())
                && allowsCrlf(theirs, conflict.getBeginB());
    }

    /** At the top of a text, the first line stands in for the line above. */
    private static boolean allowsCrlf(TextLines side, int conflictBegin) {
        int line = Math.max(0, conflictBegin - 1);
        return side.size() == 0 || !side.hasLineFeed(line) || side.hasCrlf(line);
    }
}

package dev.holdfast.feature.history.blame;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.eclipse.jgit.diff.Edit;

/**
 * Consecutive lines of the blamed file, which an older version has too. Lines are counted from 0.
 *
 * @param start where the lines are in the blamed file
 * @param oldStart where they are in the older version
 */
public record Span(int start, int lines, int oldStart) {
    /** Spans after a diff: those that the parent has, with its line numbers, and those that the diff adds. */
    record Split(List<Span> inherited, List<Span> added) {}

    /** Cuts spans at the edits that lead from a parent's version (side A) to the version that has the spans (side B). */
    static Split split(List<Span> spans, List<Edit> edits) {
        Split split = new Split(new ArrayList<>(spans.size()), new ArrayList<>());
        spans.forEach(span -> span.splitInto(split, edits));
        return split;
    }

    /** Joins the spans that follow each other both in the blamed file and in the older version. */
    static List<Span> joined(List<Span> spans) {
        List<Span> joined = new ArrayList<>();
        for (Span span :
                spans.stream().sorted(Comparator.comparingInt(Span::start)).toList()) {
            int last = joined.size() - 1;
            Span before = last < 0 ? null : joined.get(last);
            if (before != null && before.end() == span.start && before.oldEnd() == span.oldStart) {
                joined.set(last, new Span(before.start, before.lines + span.lines, before.oldStart));
            } else {
                joined.add(span);
            }
        }
        return joined;
    }

    int end() {
        return start + lines;
    }

    private int oldEnd() {
        return oldStart + lines;
    }

    private void splitInto(Split split, List<Edit> edits) {
        int line = oldStart;
        for (int next = editsAbove(edits); line < oldEnd(); next++) {
            Edit edit = next < edits.size() ? edits.get(next) : new Edit(0, 0, oldEnd(), oldEnd());
            int shift = next == 0
                    ? 0
                    : edits.get(next - 1).getEndA() - edits.get(next - 1).getEndB();
            line = addPart(split.inherited(), line, edit.getBeginB(), shift);
            line = addPart(split.added(), line, edit.getEndB(), 0);
        }
    }

    /** Adds what this span has between two lines of the older version, if anything, and returns the line to go on from. */
    private int addPart(List<Span> parts, int from, int to, int shift) {
        int count = Math.min(to, oldEnd()) - from;
        if (count <= 0) {
            return from;
        }
        parts.add(new Span(start + from - oldStart, count, from + shift));
        return from + count;
    }

    /** How many edits end before this span begins, by binary search. */
    private int editsAbove(List<Edit> edits) {
        int low = 0;
        int high = edits.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (edits.get(middle).getEndB() <= oldStart) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}

package dev.holdfast.feature.history.diff.lines;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Myers's algorithm in linear space ("An O(ND) Difference Algorithm and Its Variations", section 4b). A diff is a path through a grid,
 * with the old lines along x and the new lines along y. A step along one axis is an edit, and a diagonal step over equal lines is free.
 * Two searches start from the opposite corners of a box. Where they meet, the box is split into two smaller ones.
 *
 * <p>As in Git, searches that have not met after a number of edits, the depth, give up, and the box is split at the furthest point that
 * either has reached. The diff may then be longer than the shortest, but the work is bounded by the lines times the depth. JGit's {@code
 * MyersDiff} has no such bound, and breaks ties otherwise than Git.
 */
final class MyersSearch {
    private final int[] a;
    private final int[] b;
    private final int depth;
    private final Frontier forward;
    private final Frontier backward;
    private long steps;
    private int deepest;

    /** How many steps the match took, and the most edits that a search needed. That is more than the depth if a search gave up. */
    record Effort(long steps, int deepest) {}

    private record Point(int x, int y) {
        int sum() {
            return x + y;
        }
    }

    private record Box(int left, int top, int right, int bottom) {}

    /** The furthest x that one search has reached on every second diagonal from {@code low} to {@code high}. A diagonal is x minus y. */
    private static final class Frontier {
        private final int[] reached;
        private final int unreached;
        private int offset;
        private int low;
        private int high;

        Frontier(int depth, int unreached) {
            this.reached = new int[2 * depth + 3];
            this.unreached = unreached;
        }

        void start(int x, int y) {
            low = x - y;
            high = low;
            offset = reached.length / 2 - low;
            set(low, x);
        }

        /** Moves on to the diagonals that one more edit leads to. At a corner of the box, the frontier turns inward. */
        void widen(Box box) {
            if (low > box.left - box.bottom) {
                set(--low - 1, unreached);
            } else {
                low++;
            }
            if (high < box.right - box.top) {
                set(++high + 1, unreached);
            } else {
                high--;
            }
        }

        int get(int diagonal) {
            return reached[diagonal + offset];
        }

        void set(int diagonal, int x) {
            reached[diagonal + offset] = x;
        }

        boolean covers(int diagonal) {
            return diagonal >= low && diagonal <= high && ((diagonal - low) & 1) == 0;
        }
    }

    private MyersSearch(MatchCandidates inA, MatchCandidates inB, int depth) {
        this.a = inA.symbols();
        this.b = inB.symbols();
        this.depth = depth;
        this.forward = new Frontier(depth, -1);
        this.backward = new Frontier(depth, Integer.MAX_VALUE);
    }

    /** Marks the candidates that find no partner as changed. */
    static Effort match(MatchCandidates inA, MatchCandidates inB, int depth) {
        MyersSearch search = new MyersSearch(inA, inB, depth);
        Deque<Box> boxes = new ArrayDeque<>();
        boxes.push(new Box(0, 0, inA.size(), inB.size()));
        while (!boxes.isEmpty()) {
            Box box = search.withoutEqualEnds(boxes.pop());
            if (box.left == box.right || box.top == box.bottom) {
                inA.markChanged(box.left, box.right);
                inB.markChanged(box.top, box.bottom);
            } else {
                Point split = search.split(box);
                boxes.push(new Box(split.x, split.y, box.right, box.bottom));
                boxes.push(new Box(box.left, box.top, split.x, split.y));
            }
        }
        return new Effort(search.steps, search.deepest);
    }

    private Box withoutEqualEnds(Box box) {
        int skipped = equalAfter(box.left, box.top, box);
        Box rest = new Box(box.left + skipped, box.top + skipped, box.right, box.bottom);
        int cut = equalBefore(box.right, box.bottom, rest);
        return new Box(rest.left, rest.top, box.right - cut, box.bottom - cut);
    }

    private Point split(Box box) {
        forward.start(box.left, box.top);
        backward.start(box.right, box.bottom);
        for (int edits = 0; edits < depth; edits++) {
            Point meeting = stepForward(box);
            if (meeting == null) {
                meeting = stepBackward(box);
            }
            if (meeting != null) {
                deepest = Math.max(deepest, edits + 1);
                return meeting;
            }
        }
        deepest = depth + 1;
        return furthest(box);
    }

    /** Null unless the searches meet. */
    private @Nullable Point stepForward(Box box) {
        forward.widen(box);
        for (int diagonal = forward.high; diagonal >= forward.low; diagonal -= 2) {
            int x = Math.max(forward.get(diagonal - 1) + 1, forward.get(diagonal + 1));
            x += equalAfter(x, x - diagonal, box);
            forward.set(diagonal, x);
            if (backward.covers(diagonal) && backward.get(diagonal) <= x) {
                return new Point(x, x - diagonal);
            }
        }
        return null;
    }

    private @Nullable Point stepBackward(Box box) {
        backward.widen(box);
        for (int diagonal = backward.high; diagonal >= backward.low; diagonal -= 2) {
            int x = Math.min(backward.get(diagonal - 1), backward.get(diagonal + 1) - 1);
            x -= equalBefore(x, x - diagonal, box);
            backward.set(diagonal, x);
            if (forward.covers(diagonal) && x <= forward.get(diagonal)) {
                return new Point(x, x - diagonal);
            }
        }
        return null;
    }

    /** The point within the box that is furthest from the corner where its search began. */
    private Point furthest(Box box) {
        Point ahead = new Point(box.left, box.top);
        for (int diagonal = forward.high; diagonal >= forward.low; diagonal -= 2) {
            int x = Math.min(forward.get(diagonal), Math.min(box.right, box.bottom + diagonal));
            ahead = 2 * x - diagonal > ahead.sum() ? new Point(x, x - diagonal) : ahead;
        }
        Point behind = new Point(box.right, box.bottom);
        for (int diagonal = backward.high; diagonal >= backward.low; diagonal -= 2) {
            int x = Math.max(backward.get(diagonal), Math.max(box.left, box.top + diagonal));
            behind = 2 * x - diagonal < behind.sum() ? new Point(x, x - diagonal) : behind;
        }
        return ahead.sum() - box.left - box.top > box.right + box.bottom - behind.sum() ? ahead : behind;
    }

    private int equalAfter(int x, int y, Box box) {
        int most = Math.min(box.right - x, box.bottom - y);
        int equal = 0;
        while (equal < most && a[x + equal] == b[y + equal]) {
            equal++;
        }
        steps += 1 + equal;
        return equal;
    }

    private int equalBefore(int x, int y, Box box) {
        int most = Math.min(x - box.left, y - box.top);
        int equal = 0;
        while (equal < most && a[x - 1 - equal] == b[y - 1 - equal]) {
            equal++;
        }
        steps += 1 + equal;
        return equal;
    }
}

package dev.holdfast.disk.adopt;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.pack.ObjectLinks;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the commits at which a borrowed history is cut into <i>slices</i>. A slice is all that one of these commits reaches, and the one
 * before it does not.
 *
 * <p>The members of a pool stand at different commits, and must agree on the cuts without knowing of each other. So the line of first
 * parents is cut at the depths that the binary digits of its length give. A line of 2,300 commits is cut at 2048, 2176, 2240, 2272 and its
 * end, and one of 2,200 at 2048, 2176 and its end: the two share their largest slices.
 */
final class HistoryCuts {
    /** More digits would add only slices that are too small for housekeeping to keep. */
    private static final int DIGITS = 7;

    private final ObjectReader reader;
    private final Map<ObjectId, Step> steps = new HashMap<>();

    /** A commit on a line of first parents. The root has the depth 1. */
    private record Step(
            ObjectId commit, int depth, @Nullable Step parent) {}

    private HistoryCuts(ObjectReader reader) {
        this.reader = reader;
    }

    /** The cuts in the part of the tip's history that {@code lenders} have, oldest first. */
    static List<ObjectId> of(ObjectId tip, ObjectReader reader, ObjectReader lenders) throws IOException {
        Step end = new HistoryCuts(reader).deepestBorrowed(tip, lenders);
        List<Integer> depths = depths(end == null ? 0 : end.depth());
        List<ObjectId> cuts = new ArrayList<>();
        for (Step step = end; step != null; step = step.parent()) {
            if (depths.contains(step.depth())) {
                cuts.add(step.commit());
            }
        }
        Collections.reverse(cuts);
        return cuts;
    }

    /** Where a line of this many commits is cut, in rising order. The last cut is at its end. */
    static List<Integer> depths(int length) {
        int digits = Integer.SIZE - Integer.numberOfLeadingZeros(length);
        IntStream rounded = IntStream.rangeClosed(1, Math.min(DIGITS, digits))
                .map(kept -> (length >> (digits - kept)) << (digits - kept));
        return IntStream.concat(rounded, IntStream.of(length))
                .filter(depth -> depth > 0)
                .distinct()
                .boxed()
                .toList();
    }

    /** Follows every parent of the member's own commits, because a member that has merged its upstream has that as a second parent. */
    private @Nullable Step deepestBorrowed(ObjectId tip, ObjectReader lenders) throws IOException {
        Step deepest = null;
        Set<ObjectId> seen = new HashSet<>(Set.of(tip));
        Deque<ObjectId> unread = new ArrayDeque<>(seen);
        while (!unread.isEmpty()) {
            ObjectId commit = unread.remove();
            if (lenders.has(commit)) {
                Step step = stepOf(commit);
                deepest = deepest == null || step.depth() > deepest.depth() ? step : deepest;
            } else {
                parents(commit).stream().filter(seen::add).forEach(unread::add);
            }
        }
        return deepest;
    }

    private Step stepOf(ObjectId commit) throws IOException {
        Deque<ObjectId> unmeasured = new ArrayDeque<>();
        List<ObjectId> next = List.of(commit);
        while (!next.isEmpty() && !steps.containsKey(next.get(0))) {
            unmeasured.push(next.get(0));
            next = parents(next.get(0));
        }
        Step parent = next.isEmpty() ? null : steps.get(next.get(0));
        for (ObjectId child : unmeasured) {
            parent = new Step(child, parent == null ? 1 : parent.depth() + 1, parent);
            steps.put(child, parent);
        }
        return requireNonNull(parent);
    }

    private List<ObjectId> parents(ObjectId commit) throws IOException {
        List<ObjectId> parents = new ArrayList<>();
        byte[] raw = reader.open(commit, Constants.OBJ_COMMIT).getCachedBytes(Integer.MAX_VALUE);
        ObjectLinks.visit(Constants.OBJ_COMMIT, raw, (link, type) -> {
            if (type == Constants.OBJ_COMMIT) {
                parents.add(link.copy());
            }
        });
        return parents;
    }
}

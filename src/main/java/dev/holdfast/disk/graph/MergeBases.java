package dev.holdfast.disk.graph;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.TreeMap;

/** The best common ancestors of two commits: those that are no ancestor of another common ancestor. */
public final class MergeBases {
    private MergeBases() {}

    /** The newest comes first, and is the one that {@code git merge-base} prints. Empty if the histories are unrelated. */
    public static List<Integer> of(History history, int one, int other) throws IOException {
        BitSet fromOne = new BitSet();
        BitSet fromOther = new BitSet();
        BitSet belowBase = new BitSet();
        fromOne.set(one);
        fromOther.set(other);
        TreeMap<Long, Integer> queue = new TreeMap<>();
        for (int commit : new int[] {one, other}) {
            queue.put((long) history.level(commit) << 32 | commit, commit);
        }
        List<Integer> bases = new ArrayList<>();
        while (!queue.values().stream().allMatch(belowBase::get)) {
            int commit = queue.pollLastEntry().getValue();
            boolean common = fromOne.get(commit) && fromOther.get(commit);
            if (common && !belowBase.get(commit)) {
                int place = 0;
                while (place < bases.size()
                        && Long.compareUnsigned(history.date(bases.get(place)), history.date(commit)) >= 0) {
                    place++;
                }
                bases.add(place, commit);
            }
            for (int parent : history.parents(commit)) {
                fromOne.set(parent, fromOne.get(parent) || fromOne.get(commit));
                fromOther.set(parent, fromOther.get(parent) || fromOther.get(commit));
                belowBase.set(parent, belowBase.get(parent) || common);
                queue.put((long) history.level(parent) << 32 | parent, parent);
            }
        }
        return bases;
    }
}

package dev.holdfast.packing;

import static dev.holdfast.packing.Inventory.NONE;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.revwalk.RevCommit;

/**
 * Chooses the commits that get a bitmap: the tips of the default branch and the newest others, the commits where they last met
 * a branch before them, and some along their first parents. Those thin out with age, as a client is seldom far behind, and then
 * has much to fetch anyway.
 */
final class Landmarks {
    private static final int BRANCHES = 200;
    private static final int LEAST_GAP = 32;
    private static final int GREATEST_GAP = 4096;
    /** For each doubling of the distance from the tip. */
    private static final int GAPS = 8;

    private final Graph graph;
    private final Marks passed;
    private final Marks chosen;

    private record Tip(int commit, long time) {}

    private Landmarks(Graph graph) {
        this.graph = graph;
        this.passed = new Marks(graph.bound());
        this.chosen = new Marks(graph.bound());
    }

    /** The first of the branches is the default one. Each landmark comes after all that it reaches. */
    static int[] choose(int[] branches, Graph graph) throws IOException {
        Landmarks landmarks = new Landmarks(graph);
        int[] tips = landmarks.foremost(branches);
        for (int tip : tips) {
            landmarks.chooseAlong(tip);
        }
        return landmarks.ancestorsFirst(tips);
    }

    private int[] foremost(int[] branches) throws IOException {
        List<Tip> tips = new ArrayList<>();
        for (int branch : branches) {
            ObjectLoader tip = graph.open(branch);
            if (tip.getType() == Constants.OBJ_COMMIT) {
                int time =
                        RevCommit.parse(tip.getCachedBytes(Integer.MAX_VALUE)).getCommitTime();
                tips.add(new Tip(branch, tips.isEmpty() ? Long.MAX_VALUE : time));
            }
        }
        return tips.stream()
                .sorted(Comparator.comparingLong(Tip::time).reversed())
                .limit(BRANCHES)
                .mapToInt(Tip::commit)
                .toArray();
    }

    private void chooseAlong(int tip) throws IOException {
        chosen.add(tip);
        boolean met = false;
        int commit = tip;
        for (int distance = 0; commit != NONE && passed.add(commit); distance++) {
            if (distance % gap(distance) == 0) {
                chosen.add(commit);
            }
            int[] links = graph.links(commit);
            // A merged parent is likely the newer.
            for (int parent = links.length - 1; parent > 0 && !met; parent--) {
                met = passed.has(links[parent]);
                if (met) {
                    chosen.add(links[parent]);
                }
            }
            commit = links.length > 1 ? links[1] : NONE;
        }
    }

    /** Depth first. A commit's complement on the stack says that its parents are done. */
    private int[] ancestorsFirst(int[] tips) throws IOException {
        IntStream.Builder ordered = IntStream.builder();
        Marks entered = new Marks(graph.bound());
        IntStack stack = new IntStack();
        for (int tip : tips) {
            stack.push(tip);
            while (!stack.isEmpty()) {
                int commit = stack.pop();
                if (commit < 0) {
                    ordered.add(~commit);
                } else if (entered.add(commit)) {
                    if (chosen.has(commit)) {
                        stack.push(~commit);
                    }
                    int[] links = graph.links(commit);
                    for (int parent = links.length - 1; parent > 0; parent--) {
                        stack.push(links[parent]);
                    }
                }
            }
        }
        return ordered.build().toArray();
    }

    private static int gap(int distance) {
        return Math.max(LEAST_GAP, Math.min(GREATEST_GAP, Integer.highestOneBit(distance / GAPS)));
    }
}

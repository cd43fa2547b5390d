package dev.holdfast.disk.graph;

import java.util.stream.IntStream;
import org.eclipse.jgit.internal.storage.commitgraph.CommitGraph;

/**
 * Git's corrected commit dates: a commit's own date, raised if need be to lie after those of its parents. JGit's graph file lacks them.
 *
 * <p>A walk by level is as exact as one by these dates, but can be far longer. A recent commit of a merged subproject has a low level, so
 * the walk must go down almost the whole history to reach it.
 */
final class CorrectedDates {
    private CorrectedDates() {}

    /** The date for each position in the graph. */
    static long[] of(StoredGraph graph, int commits) {
        long[] parentsFirst = IntStream.range(0, commits)
                .mapToLong(position -> (long) graph.data(position).getGeneration() << Integer.SIZE | position)
                .sorted()
                .toArray();
        long[] corrected = new long[commits];
        for (long levelAndPosition : parentsFirst) {
            int position = (int) levelAndPosition;
            CommitGraph.CommitData commit = graph.data(position);
            long date = graph.date(commit) == StoredGraph.UNKNOWN_DATE ? 0 : graph.date(commit);
            for (int parent : commit.getParents()) {
                date = Math.max(date, corrected[parent] + 1);
            }
            corrected[position] = date;
        }
        return corrected;
    }
}

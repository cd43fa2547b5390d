package dev.holdfast.disk.replica;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.pack.CheckedIndex;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import org.eclipse.jgit.internal.storage.commitgraph.CommitGraph;
import org.eclipse.jgit.internal.storage.commitgraph.CommitGraphFormatException;
import org.eclipse.jgit.internal.storage.commitgraph.CommitGraphLoader;
import org.eclipse.jgit.internal.storage.commitgraph.CommitGraphWriter;
import org.eclipse.jgit.internal.storage.commitgraph.GraphCommits;
import org.eclipse.jgit.lib.EmptyProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.ProgressMonitor;
import org.eclipse.jgit.revwalk.RevWalk;

/** The file {@code objects/info/commit-graph}. It lists the base pack's commits, each with a filter of the paths that it changes. */
public final class CommitGraphFile {
    public static final String NAME = "commit-graph";

    private CommitGraphFile() {}

    static Path in(Path replica) {
        return replica.resolve("objects/info").resolve(NAME);
    }

    /** Returns empty if the file is damaged or gone, or is not the graph of this base pack. */
    static Optional<CommitGraph> read(Path file, CheckedIndex base) throws IOException {
        try {
            Optional<byte[]> content = Checksums.read(DurableFiles.openIfThere(file));
            return content.isEmpty()
                    ? Optional.empty()
                    : Optional.of(CommitGraphLoader.read(new ByteArrayInputStream(content.get()), true))
                            .filter(graph -> belongsTo(graph, base));
        } catch (CommitGraphFormatException | EOFException unusable) {
            return Optional.empty();
        }
    }

    /** Builds the graph of a commit's history. The path filters are the costly part, so those of an {@code earlier} graph are reused. */
    public static byte[] build(ObjectReader objects, ObjectId tip, Optional<CommitGraph> earlier) throws IOException {
        ObjectReader reader = new ObjectReader.Filter() {
            @Override
            protected ObjectReader delegate() {
                return objects;
            }

            @Override
            public Optional<CommitGraph> getCommitGraph() {
                return earlier;
            }
        };
        ProgressMonitor interruptible = new EmptyProgressMonitor() {
            @Override
            public void update(int completed) {
                if (Thread.currentThread().isInterrupted()) {
                    throw new CancellationException();
                }
            }
        };
        try (RevWalk walk = new RevWalk(reader)) {
            ByteArrayOutputStream graph = new ByteArrayOutputStream();
            new CommitGraphWriter(GraphCommits.fromWalk(interruptible, Set.of(tip), walk), true)
                    .write(interruptible, graph);
            return graph.toByteArray();
        }
    }

    /** A graph holds all ancestors of its commits. So a graph that has the base's tip has all of the base's commits. */
    private static boolean belongsTo(CommitGraph graph, CheckedIndex base) {
        return graph.findGraphPosition(BasePack.tip(base)) >= 0
                && IntStream.range(0, (int) graph.getCommitCnt())
                        .mapToObj(graph::getObjectId)
                        .allMatch(base::contains);
    }
}

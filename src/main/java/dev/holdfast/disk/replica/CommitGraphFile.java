package dev.holdfast.disk.replica;

import dev.holdfast.disk.ParsedFiles;
import dev.holdfast.disk.graph.StoredGraph;
import dev.holdfast.disk.pack.CheckedIndex;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Optional;

/** The file {@code objects/info/commit-graph}. It lists the base pack's commits, each with a filter of the paths that it changes. */
public final class CommitGraphFile {
    public static final String NAME = "commit-graph";

    private static final ParsedFiles<StoredGraph> IN_MEMORY = new ParsedFiles<>();

    private CommitGraphFile() {}

    public static Path in(Path replica) {
        return replica.resolve("objects/info").resolve(NAME);
    }

    /** Closes the file. Returns empty if the file is damaged or gone, or is not the graph of this base pack. */
    public static Optional<StoredGraph> read(Optional<FileChannel> file, CheckedIndex base) throws IOException {
        return IN_MEMORY.read(
                file,
                base.packChecksum(),
                content -> StoredGraph.parse(content).filter(graph -> belongsTo(graph, base)));
    }

    /** A graph holds all ancestors of its commits. So a graph that has the base's tip has all of the base's commits. */
    private static boolean belongsTo(StoredGraph graph, CheckedIndex base) {
        return graph.position(BasePack.tip(base)) >= 0 && graph.ids().allMatch(base::contains);
    }
}

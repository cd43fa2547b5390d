package dev.holdfast.disk.graph;

import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.internal.storage.commitgraph.CommitGraph;
import org.eclipse.jgit.internal.storage.commitgraph.CommitGraphFormatException;
import org.eclipse.jgit.internal.storage.commitgraph.CommitGraphLoader;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;

/** A commit graph in memory. It has all ancestors of its commits, and knows each commit by its position. Immutable. */
public final class StoredGraph {
    /** The largest date that the file has room for. It stands for any date that must be read from the commit itself. */
    static final long UNKNOWN_DATE = (1L << 34) - 1;

    /** The version of the filters in a graph that {@link GraphWriter} has corrected. JGit alone writes version 1. */
    static final int CORRECTED_VERSION = 2;

    private static final int FILTERS_HEADER_BYTES = 12;

    private final CommitGraph commits;
    private final boolean exactDates;
    private final int[] filterEnds;
    private final byte[] filters;

    private StoredGraph(CommitGraph commits, GraphChunks chunks) {
        this.commits = commits;
        this.filterEnds = new int[(int) commits.getCommitCnt()];
        chunks.get(GraphChunks.FILTER_ENDS).asIntBuffer().get(0, filterEnds);
        ByteBuffer data = chunks.get(GraphChunks.FILTERS);
        this.exactDates = data.getInt(0) == CORRECTED_VERSION;
        this.filters = new byte[data.limit() - FILTERS_HEADER_BYTES];
        data.get(FILTERS_HEADER_BYTES, filters);
    }

    /**
     * Returns empty unless Holdfast wrote the graph. Stock Git cuts far dates short, and hashes paths that are not ASCII in another way.
     *
     * @param file whose checksum is right
     */
    public static Optional<StoredGraph> parse(byte[] file) throws IOException {
        try {
            GraphChunks chunks = new GraphChunks(file);
            return chunks.areThoseOfJGit()
                    ? Optional.of(
                            new StoredGraph(CommitGraphLoader.read(new ByteArrayInputStream(file), false), chunks))
                    : Optional.empty();
        } catch (CommitGraphFormatException | EOFException | IndexOutOfBoundsException unusable) {
            return Optional.empty();
        }
    }

    /** False for a graph from an earlier release, in which any date may have overflowed. Its other data is right. */
    public boolean hasExactDates() {
        return exactDates;
    }

    public Stream<ObjectId> ids() {
        return IntStream.range(0, filterEnds.length).mapToObj(this::id);
    }

    /** Negative if the graph does not have the commit. */
    public int position(AnyObjectId id) {
        return commits.findGraphPosition(id);
    }

    ObjectId id(int position) {
        return commits.getObjectId(position);
    }

    /** Take the date through {@link #date}. */
    CommitGraph.CommitData data(int position) {
        return commits.getCommitData(position);
    }

    /** May be {@link #UNKNOWN_DATE}. */
    long date(CommitGraph.CommitData data) {
        return exactDates ? data.getCommitTime() : UNKNOWN_DATE;
    }

    boolean mayChange(int position, HashedPath path) {
        return path.mayBeIn(filters, filterStart(position), filterEnds[position]);
    }

    byte[] filter(int position) {
        return Arrays.copyOfRange(filters, filterStart(position), filterEnds[position]);
    }

    private int filterStart(int position) {
        return position == 0 ? 0 : filterEnds[position - 1];
    }
}

package dev.holdfast.disk.graph;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import org.apache.commons.io.function.Uncheck;
import org.eclipse.jgit.internal.storage.commitgraph.ChangedPathFilter;
import org.eclipse.jgit.internal.storage.commitgraph.CommitGraphWriter;
import org.eclipse.jgit.internal.storage.commitgraph.GraphCommits;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.EmptyProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.ProgressMonitor;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;
import org.jspecify.annotations.Nullable;

/**
 * Has JGit write a commit graph with the filters of {@link PathFilters}, and corrects two things in the result:
 *
 * <ul>
 *   <li>JGit cuts each date to 32 bits.
 *   <li>JGit hashes paths as version 2 of the filters does, but calls them version 1. Stock Git would then miss changes to paths that are
 *       not ASCII. The right version also tells a corrected graph from an uncorrected one.
 * </ul>
 */
public final class GraphWriter {
    private static final int ID_BYTES = Constants.OBJECT_ID_LENGTH;

    /** A commit's row has its tree, two parents, and then 30 bits of level and 34 bits of date. */
    private static final int DATE_OFFSET = ID_BYTES + 2 * Integer.BYTES;

    private static final int ROW_BYTES = DATE_OFFSET + Long.BYTES;

    private final ObjectReader reader;
    private final @Nullable StoredGraph earlier;
    private final ProgressMonitor interruptible = new EmptyProgressMonitor() {
        @Override
        public void update(int completed) {
            if (Thread.currentThread().isInterrupted()) {
                throw new CancellationException();
            }
        }
    };

    private GraphWriter(ObjectReader reader, @Nullable StoredGraph earlier) {
        this.reader = reader;
        this.earlier = earlier;
    }

    /** The graph of a commit's history. The path filters are the costly part, so those of an {@code earlier} graph are reused. */
    public static byte[] write(ObjectReader reader, ObjectId tip, Optional<StoredGraph> earlier) throws IOException {
        GraphWriter writer = new GraphWriter(reader, earlier.orElse(null));
        byte[] file = writer.writeWithJGit(tip);
        writer.correct(file);
        return file;
    }

    private byte[] writeWithJGit(ObjectId tip) throws IOException {
        try (RevWalk walk = new RevWalk(reader) {
            @Override
            protected RevCommit createCommit(AnyObjectId id) {
                return new FilteredCommit(id);
            }
        }) {
            ByteArrayOutputStream file = new ByteArrayOutputStream();
            new CommitGraphWriter(GraphCommits.fromWalk(interruptible, Set.of(tip), walk), true)
                    .write(interruptible, file);
            return file.toByteArray();
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    private void correct(byte[] file) throws IOException {
        GraphChunks chunks = new GraphChunks(file);
        ByteBuffer ids = chunks.get(GraphChunks.COMMIT_IDS);
        ByteBuffer rows = chunks.get(GraphChunks.COMMIT_DATA);
        byte[] id = new byte[ID_BYTES];
        for (int field = DATE_OFFSET; ids.hasRemaining(); field += ROW_BYTES) {
            interruptible.update(1);
            ids.get(id);
            rows.putLong(field, (rows.getLong(field) & ~StoredGraph.UNKNOWN_DATE) | storedDate(ObjectId.fromRaw(id)));
        }
        chunks.get(GraphChunks.FILTERS).putInt(0, StoredGraph.CORRECTED_VERSION);
        MessageDigest checksum = Constants.newMessageDigest();
        checksum.update(file, 0, file.length - ID_BYTES);
        ByteBuffer.wrap(file).put(file.length - ID_BYTES, checksum.digest());
    }

    private long storedDate(ObjectId commit) throws IOException {
        if (earlier != null && earlier.hasExactDates() && earlier.position(commit) >= 0) {
            return earlier.date(earlier.data(earlier.position(commit)));
        }
        long date = ParsedCommit.read(reader, commit).date();
        return Long.compareUnsigned(date, StoredGraph.UNKNOWN_DATE) < 0 ? date : StoredGraph.UNKNOWN_DATE;
    }

    /** JGit's writer computes no filter for a commit that already has one. */
    private final class FilteredCommit extends RevCommit {
        private static final long serialVersionUID = 1;

        FilteredCommit(AnyObjectId id) {
            super(id);
        }

        @Override
        public ChangedPathFilter getChangedPathFilter(RevWalk walk) {
            byte[] filter = earlier != null && earlier.position(this) >= 0
                    ? earlier.filter(earlier.position(this))
                    : Uncheck.get(() -> PathFilters.between(
                            reader, getParentCount() == 0 ? null : getParent(0).getTree(), getTree()));
            return ChangedPathFilter.fromFile(filter, 0, filter.length);
        }
    }
}

package dev.holdfast.feature.history;

import dev.holdfast.disk.graph.History;
import dev.holdfast.disk.receive.BorrowedPack;
import dev.holdfast.disk.receive.DraftObjects;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Set;
import org.eclipse.jgit.lib.AbbreviatedObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.RevWalk;
import org.jspecify.annotations.Nullable;

/**
 * What one read has of a replica. Its reader and its history claim memory from the node's budget, and fail once the client has left or
 * the time is up. So only a long loop that uses neither has to call {@link #checkLimit}. Not thread-safe.
 */
public final class ReadContext implements AutoCloseable {
    private final OpenReplica replica;
    private final ObjectStore objects;
    private final ReadLimit limit;
    private final DraftObjects drafts;
    private final ObjectReader reader;
    private @Nullable History history;
    private @Nullable BorrowedPack borrowed;

    ReadContext(OpenReplica replica, ReadLimit limit) {
        this.replica = replica;
        this.objects = replica.objects();
        this.limit = limit;
        this.drafts = new DraftObjects(
                objects.reader(), objects.memory(), objects.resources().memoryCapacity());
        this.reader = new LimitedReader(drafts.newReader());
    }

    public OpenReplica replica() {
        return replica;
    }

    /** Where the work puts the objects that it makes. The {@link #reader} and the {@link #history} see them. */
    public DraftObjects drafts() {
        return drafts;
    }

    /** Lets the {@link #reader} and the {@link #history} see the objects of one pack until the read ends. They are not stored. */
    public void borrow(InputStream pack) throws IOException {
        borrowed = new BorrowedPack(objects);
        drafts.alsoRead(borrowed.receive(pack));
    }

    /** Gives the work its whole time limit again, because it goes on to another client's request. */
    public void restartLimit() {
        limit.restart();
    }

    public ObjectReader reader() {
        return reader;
    }

    public History history() throws IOException {
        if (history == null) {
            history = objects.history().open(reader, drafts::contains, memory(), limit::check);
        }
        return history;
    }

    /** The read's claim, for what it holds beyond commits and the file that it is reading. The claim is given back when the read ends. */
    public MemoryClaim memory() {
        return objects.memory();
    }

    public void checkLimit() {
        limit.check();
    }

    /** Fails with {@code not_found} unless the object is here. Call this for each object that the request names. */
    public ObjectId require(Sha object) throws IOException {
        return drafts.contains(object.objectId()) ? object.objectId() : CommitFinder.require(objects, object);
    }

    /** The first few objects whose IDs begin with these digits. */
    public Set<ObjectId> abbreviatedAs(AbbreviatedObjectId digits) throws IOException {
        return objects.packs().abbreviatedAs(digits);
    }

    /** The number that {@link #history} gives a commit which the request names. */
    public int commit(Sha commit) throws IOException {
        return history().commit(require(commit));
    }

    /** The tree of a commit which the request names. Unlike {@link #commit}, this does not load the history. */
    public ObjectId tree(Sha commit) throws IOException {
        try (RevWalk walk = new RevWalk(reader)) {
            return walk.parseCommit(require(commit)).getTree().copy();
        }
    }

    /** Those of the objects that are not here. With {@code at}, a ref may name an object that has been pruned since. */
    public Set<Sha> absent(List<Sha> named) throws IOException {
        return Set.copyOf(objects.absent(named));
    }

    @Override
    public void close() throws IOException {
        reader.close();
        if (borrowed != null) {
            borrowed.close();
        }
    }

    private final class LimitedReader extends ObjectReader.Filter {
        private final ObjectReader delegate;

        LimitedReader(ObjectReader delegate) {
            this.delegate = delegate;
        }

        /** Every method of the reader passes through here. */
        @Override
        protected ObjectReader delegate() {
            limit.check();
            return delegate;
        }

        @Override
        public void close() {
            delegate.close();
        }
    }
}

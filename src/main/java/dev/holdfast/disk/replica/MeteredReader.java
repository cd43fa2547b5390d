package dev.holdfast.disk.replica;

import dev.holdfast.disk.pack.FileClaim;
import dev.holdfast.disk.pack.RetiredPacks;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import org.eclipse.jgit.internal.storage.pack.ObjectToPack;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectLoader;

/**
 * A {@link ReplicaReader} that claims, from the node's memory budget, what its user is about to hold. It claims for each commit that a walk
 * reads, for each object that goes into a pack, and for the file that is being read. Walks and fetches thus stay within the budget without
 * knowing about it. Closing the reader gives the memory back. Not thread-safe.
 */
final class MeteredReader extends ReplicaReader {
    /** A parsed commit with its parents, its tree and their slots in the walk's table. */
    private static final int BYTES_PER_COMMIT = 200;
    /** An object as the walk and the pack's writer each record it. */
    private static final int BYTES_PER_PACKED_OBJECT = 200;

    private final MemoryClaim memory;
    private final FileClaim file;
    private long held;
    private long limit = Long.MAX_VALUE;

    MeteredReader(ObjectStore store, RetiredPacks.View retired, MemoryClaim memory) {
        super(store, retired);
        this.memory = memory;
        this.file = new FileClaim(memory);
    }

    @Override
    public ObjectLoader open(AnyObjectId id, int type) throws IOException {
        if (type == Constants.OBJ_BLOB || type == OBJ_ANY) {
            claimFile(id, type);
        }
        ObjectLoader object = super.open(id, type);
        if (object.getType() == Constants.OBJ_COMMIT) {
            claim(BYTES_PER_COMMIT + (object.isLarge() ? object.getSize() : 0));
        }
        return object;
    }

    @Override
    public ObjectToPack newObjectToPack(AnyObjectId id, int type) {
        claim(BYTES_PER_PACKED_OBJECT);
        return super.newObjectToPack(id, type);
    }

    @Override
    public void close() {
        super.close();
        memory.giveBack(held);
        held = 0;
        file.giveBack();
    }

    /** The least that walking an object and putting it into a pack claims. */
    static int bytesToPack(int type) {
        return BYTES_PER_PACKED_OBJECT + (type == Constants.OBJ_COMMIT ? BYTES_PER_COMMIT : 0);
    }

    /** Makes the reader fail with {@code too_large} once it holds more than this. */
    void limitTo(long bytes) {
        limit = bytes;
    }

    private void claim(long bytes) {
        if (held + bytes > limit) {
            throw ErrorCode.TOO_LARGE.because("The walk needs more than the " + limit + " bytes that it may have.");
        }
        memory.take(bytes);
        held += bytes;
    }

    /** An object of unknown type may be a file. */
    private void claimFile(AnyObjectId id, int type) throws IOException {
        file.giveBack();
        if (!isNotLargerThan(id, type, FileClaim.SMALL)) {
            file.take(getObjectSize(id, type), isStoredAsDelta(id));
        }
    }
}

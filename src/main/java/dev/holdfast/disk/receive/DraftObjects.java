package dev.holdfast.disk.receive;

import dev.holdfast.disk.pack.HashingReader;
import dev.holdfast.disk.pack.NewPack;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.output.ByteArrayOutputStream;
import org.eclipse.jgit.errors.IncorrectObjectTypeException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.transport.PackParser;
import org.jspecify.annotations.Nullable;

/**
 * New objects that exist only in memory, such as the trees of a merge. They are forgotten when the work ends, unless their {@link #pack}
 * has gone through {@link Quarantine}. They count against the work's memory claim. Not thread-safe.
 */
public final class DraftObjects extends ObjectInserter {
    private static final int OVERHEAD_BYTES = 150;

    private final Map<ObjectId, ObjectLoader> drafts = new HashMap<>();
    private final ObjectReader reader;
    private final MemoryClaim memory;
    private final MessageDigest digest = Constants.newMessageDigest();
    private final long maxBytes;
    private long bytes;
    private @Nullable BorrowedReader borrowed;

    /** The drafts may take a quarter of the node's memory budget. Packing them takes as much again. */
    public DraftObjects(ObjectReader stored, MemoryClaim memory, long budget) {
        this.maxBytes = budget / 4;
        this.reader = new Overlay(stored);
        this.memory = memory;
    }

    @Override
    public ObjectId insert(int type, long length, InputStream in) throws IOException {
        long size = length + OVERHEAD_BYTES;
        if (bytes + size > maxBytes) {
            throw ErrorCode.TOO_LARGE.because("The new files and directories take over " + (maxBytes >> 20)
                    + " MiB, which is a quarter of this node's memory budget. Do less in one call, or use git.");
        }
        memory.take(size);
        byte[] content = IOUtils.readFully(in, Math.toIntExact(length));
        // The quarantine looks for collisions before a draft is stored.
        ObjectId id = HashingReader.idOf(digest, type, content);
        if (drafts.putIfAbsent(id, new ObjectLoader.SmallObject(type, content)) == null) {
            bytes += size;
        } else {
            memory.giveBack(size);
        }
        return id;
    }

    /** A reader of the drafts and of the stored objects. Closing it closes the reader of the stored objects. */
    @Override
    public ObjectReader newReader() {
        return reader;
    }

    /** Makes the reader see the objects of a {@link BorrowedPack} too. The drafts cannot be stored after this. */
    public void alsoRead(BorrowedReader borrowedPack) {
        borrowed = borrowedPack;
    }

    /** Whether the object can be read even if it is not stored: it is a draft, or it is borrowed. */
    public boolean contains(AnyObjectId id) {
        return isDraft(id) || (borrowed != null && borrowed.has(id));
    }

    public boolean isDraft(AnyObjectId id) {
        return !drafts.isEmpty() && drafts.containsKey(id.toObjectId());
    }

    /** A pack of these drafts. */
    public InputStream pack(List<TypedObjectSet.Link> chosen) throws IOException {
        for (TypedObjectSet.Link object : chosen) {
            memory.take(reader.getObjectSize(object, object.type()));
        }
        try (NewPack pack = NewPack.of(PackKind.INCOMING, reader, chosen)) {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            pack.writeTo(out);
            return out.toInputStream();
        }
    }

    /** The drafts that these objects reach. */
    public TypedObjectSet reachedFrom(List<ObjectId> tips) throws IOException {
        return TypedObjectSet.closure(reader, tips, id -> !isDraft(id));
    }

    @Override
    public PackParser newPackParser(InputStream in) {
        throw new UnsupportedOperationException("Packs enter through Quarantine");
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}

    private final class Overlay extends ObjectReader.Filter {
        private final ObjectReader stored;

        Overlay(ObjectReader stored) {
            this.stored = stored;
        }

        @Override
        protected ObjectReader delegate() {
            return stored;
        }

        @Override
        public boolean has(AnyObjectId id) throws IOException {
            return contains(id) || stored.has(id);
        }

        @Override
        public boolean has(AnyObjectId id, int type) throws IOException {
            return contains(id) || stored.has(id, type);
        }

        @Override
        public ObjectLoader open(AnyObjectId id) throws IOException {
            return open(id, OBJ_ANY);
        }

        @Override
        public ObjectLoader open(AnyObjectId id, int type) throws IOException {
            ObjectLoader draft = drafts.isEmpty() ? null : drafts.get(id.toObjectId());
            if (draft != null && type != OBJ_ANY && type != draft.getType()) {
                throw new IncorrectObjectTypeException(id.copy(), type);
            }
            return draft != null ? draft : holderOf(id).open(id, type);
        }

        @Override
        public long getObjectSize(AnyObjectId id, int type) throws IOException {
            return isDraft(id) ? open(id, type).getSize() : holderOf(id).getObjectSize(id, type);
        }

        /** An object that neither has is blamed on the lender, so that it is not taken for damage to the replica. */
        private ObjectReader holderOf(AnyObjectId id) throws IOException {
            return borrowed != null && !stored.has(id) ? borrowed : stored;
        }
    }
}

package dev.holdfast.disk.pack;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.deltas.ParsedEntry;
import dev.holdfast.disk.deltas.PendingDeltas;
import dev.holdfast.platform.errors.ErrorCode;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;
import org.eclipse.jgit.errors.TooLargeObjectInPackException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.EmptyProgressMonitor;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectDatabase;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.transport.PackParser;
import org.eclipse.jgit.transport.PackedObjectInfo;
import org.jspecify.annotations.Nullable;

/**
 * JGit's pack parser, for the first phase of an {@link IncomingPack}. It reads the stream to its end and checks its checksum. It hashes
 * each whole object, and compares it with the stored object of that ID, if there is one. It only notes the deltas, and is stopped before
 * it would build them.
 */
final class EntryParser extends PackParser {
    private final CRC32 crc = new CRC32();
    private final List<ParsedEntry> whole = new ArrayList<>();
    private final PackBuffer file;
    private final PackLimits limits;
    private final PendingDeltas deltas;
    private final IncomingPack.ObjectCheck check;
    private PendingDeltas.@Nullable Delta delta;
    private byte[] checksum = new byte[0];
    private long readPosition;
    private int headerLength;

    /** JGit has no other way to end after the first phase. */
    private static final class DeltasAreNext extends RuntimeException {
        private static final long serialVersionUID = 1;

        DeltasAreNext() {
            super(null, null, false, false);
        }
    }

    /** With {@code stored} null, nothing is compared. */
    EntryParser(
            InputStream in,
            PackBuffer file,
            PackLimits limits,
            PendingDeltas deltas,
            IncomingPack.ObjectCheck check,
            @Nullable ObjectReader stored) {
        super(new StoredObjects(stored), in);
        this.file = file;
        this.limits = limits;
        this.deltas = deltas;
        this.check = check;
        setCheckObjectCollisions(stored != null);
    }

    /** Returns the whole objects, in the order of the pack. */
    List<ParsedEntry> read() throws IOException {
        try {
            parse(NullProgressMonitor.INSTANCE, new EmptyProgressMonitor() {
                @Override
                public void beginTask(String title, int count) {
                    throw new DeltasAreNext();
                }
            });
        } catch (DeltasAreNext done) {
            return whole;
        } catch (TooLargeObjectInPackException e) {
            throw ErrorCode.TOO_LARGE.because("The pack has a file of 2 GiB or more, which is not supported.");
        }
        return whole;
    }

    byte[] checksum() {
        return checksum;
    }

    @Override
    protected void onPackHeader(long objects) {
        limits.checkObjects(objects);
    }

    @Override
    protected void onStoreStream(byte[] raw, int offset, int length) throws IOException {
        file.append(raw, offset, length);
    }

    @Override
    protected void onBeginWholeObject(long position, int type, long size) {
        beginEntry(type == Constants.OBJ_BLOB ? 0 : size);
    }

    @Override
    protected void onBeginOfsDelta(long position, long base, long size) throws IOException {
        limits.checkBasePosition(base, position);
        beginEntry(size);
        delta = deltas.add(base, Math.toIntExact(size));
    }

    @Override
    protected void onBeginRefDelta(long position, AnyObjectId base, long size) {
        beginEntry(size);
        delta = deltas.add(base, Math.toIntExact(size));
    }

    @Override
    protected void onObjectHeader(Source source, byte[] raw, int offset, int length) {
        headerLength = length;
        crc.update(raw, offset, length);
    }

    @Override
    protected void onObjectData(Source source, byte[] raw, int offset, int length) {
        crc.update(raw, offset, length);
    }

    @Override
    protected PackedObjectInfo newInfo(AnyObjectId id, @Nullable UnresolvedDelta none, @Nullable ObjectId noBase) {
        return new ParsedEntry(id, ParsedEntry.Form.WHOLE, headerLength);
    }

    @Override
    protected void onEndWholeObject(PackedObjectInfo object) {
        object.setCRC((int) crc.getValue());
        whole.add((ParsedEntry) object);
    }

    @Override
    protected void onInflatedObjectData(PackedObjectInfo object, int type, byte[] data) throws IOException {
        check.check(object, type, data, null);
    }

    @Override
    protected UnresolvedDelta onEndDelta() {
        PendingDeltas.Delta ended = requireNonNull(delta);
        ended.setCRC((int) crc.getValue());
        ended.setHeaderLength(headerLength);
        return ended;
    }

    @Override
    protected void onPackFooter(byte[] hash) {
        checksum = hash;
    }

    /** JGit reads a whole object back to compare it with the stored one. */
    @Override
    protected ObjectTypeAndSize seekDatabase(PackedObjectInfo object, ObjectTypeAndSize info) throws IOException {
        readPosition = object.getOffset();
        return readObjectHeader(info);
    }

    @Override
    protected int readDatabase(byte[] into, int offset, int length) throws IOException {
        int count = file.read(readPosition, into, offset, length);
        readPosition += count;
        return count;
    }

    @Override
    protected ObjectTypeAndSize seekDatabase(UnresolvedDelta unresolved, ObjectTypeAndSize info) {
        throw onlyForDeltas();
    }

    @Override
    protected boolean checkCRC(int expected) {
        throw onlyForDeltas();
    }

    @Override
    protected boolean onAppendBase(int type, byte[] data, PackedObjectInfo base) {
        throw onlyForDeltas();
    }

    @Override
    protected void onEndThinPack() {
        throw onlyForDeltas();
    }

    private void beginEntry(long bytesInMemory) {
        limits.checkInMemory(bytesInMemory);
        crc.reset();
    }

    private static IllegalStateException onlyForDeltas() {
        return new IllegalStateException("JGit's parser was to stop before it builds deltas");
    }

    /** Lends a reader to JGit, which would close it. */
    private static final class StoredObjects extends ObjectDatabase {
        private final @Nullable ObjectReader reader;

        StoredObjects(@Nullable ObjectReader reader) {
            this.reader = reader;
        }

        @Override
        public ObjectReader newReader() {
            return new ObjectReader.Filter() {
                @Override
                protected ObjectReader delegate() {
                    return requireNonNull(reader);
                }

                @Override
                public void close() {}
            };
        }

        @Override
        public ObjectInserter newInserter() {
            throw new UnsupportedOperationException();
        }

        @Override
        public long getApproximateObjectCount() {
            return 0;
        }

        @Override
        public void close() {}
    }
}

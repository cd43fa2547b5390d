package dev.holdfast.disk.pack;

import dev.holdfast.platform.errors.ErrorCode;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;
import org.eclipse.jgit.errors.TooLargeObjectInPackException;
import org.eclipse.jgit.internal.storage.pack.BinaryDelta;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.EmptyProgressMonitor;
import org.eclipse.jgit.lib.InflaterCache;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.transport.PackParser;
import org.eclipse.jgit.transport.PackedObjectInfo;
import org.jspecify.annotations.Nullable;

/**
 * A pack parser that stays within {@link PackLimits}. It stores and indexes a pack that is arriving, or only indexes one that is already on
 * disk. JGit's own file parser has no such limits, and makes three system calls per object. Parsing has two phases: JGit first reads the
 * stream to its end, and then <i>resolves</i> the deltas by reading them back from the file.
 */
public final class IncomingPack extends PackParser implements Closeable {
    /** The size of the first read after a seek, which is enough for most deltas. The parser reads on if it needs more. */
    private static final int FIRST_READ = 256;

    /** A delta's result of up to this size is charged to the limits only after it has been built. */
    private static final int SMALL_RESULT = 1 << 20;

    private final CRC32 crc = new CRC32();
    private final Inflater inflater = InflaterCache.get();
    private final DeltaBases bases = new DeltaBases();

    private final PackBuffer file;
    private final PackLimits limits;
    private BiConsumer<AnyObjectId, byte[]> treeListener = (id, raw) -> {};
    private byte[] checksum = new byte[0];
    private List<Entry> sorted = List.of();
    private @Nullable AnyObjectId lastAppended;
    private long seekPosition;
    private long readPosition;
    private int headerLength;
    private boolean resolving;
    private boolean alreadyStored;

    private static final class Entry extends PackedObjectInfo {
        private final int depth;
        private boolean appended;

        Entry(AnyObjectId id, int depth) {
            super(id);
            this.depth = depth;
        }

        /** JGit's version writes and hashes the ID one byte at a time. */
        @Override
        public void copyRawTo(OutputStream out) throws IOException {
            byte[] raw = new byte[Constants.OBJECT_ID_LENGTH];
            copyRawTo(raw, 0);
            out.write(raw);
        }
    }

    /** For a pack that is arriving. {@code store} supplies a thin pack's bases, and the objects to compare with for hash collisions. */
    public IncomingPack(Supplier<ObjectReader> store, InputStream in, PackBuffer file, PackLimits limits) {
        super(new ThinPackBases(store, limits), in);
        this.file = file;
        this.limits = limits;
        setAllowThin(true);
        setNeedBaseObjectIds(true);
    }

    /** For a pack that a replica already has, which must be self-contained. */
    static IncomingPack stored(FileChannel file, PackLimits limits) throws IOException {
        Supplier<ObjectReader> none = () -> {
            throw new IllegalArgumentException("it needs an object that it does not hold");
        };
        IncomingPack pack =
                new IncomingPack(none, Channels.newInputStream(file.position(0)), PackBuffer.stored(file), limits);
        pack.setAllowThin(false);
        pack.setCheckObjectCollisions(false);
        pack.alreadyStored = true;
        return pack;
    }

    /** For a self-contained pack that was first received into a file, where it stays. It gets the checks of an arriving pack. */
    public static IncomingPack spooled(Supplier<ObjectReader> store, FileChannel file, PackLimits limits) {
        IncomingPack pack = new IncomingPack(store, Channels.newInputStream(file), PackBuffer.stored(file), limits);
        pack.setAllowThin(false);
        pack.setCheckEofAfterPackFooter(true);
        return pack;
    }

    /** The listener gets each tree of the pack, after the tree has passed the object checker. */
    public void onTree(BiConsumer<AnyObjectId, byte[]> listener) {
        treeListener = listener;
    }

    /** Reads the stream to the pack's end, and checks each object. */
    public void read() throws IOException {
        try {
            parse(NullProgressMonitor.INSTANCE, new EmptyProgressMonitor() {
                @Override
                public void beginTask(String title, int deltas) {
                    resolving = true;
                    bases.finishAnnouncing();
                }
            });
        } catch (TooLargeObjectInPackException e) {
            if (resolving) {
                throw new IOException("a delta announces more than it can build", e);
            }
            throw ErrorCode.TOO_LARGE.because("The pack has a file of 2 GiB or more, which is not supported.");
        }
        sorted = sort();
        // A stored pack may hold an object twice, if it arrived thin and the object was appended as a base.
        if (!alreadyStored) {
            requireNoDeltaTwice();
        }
    }

    /** The objects that {@link #read} found. */
    public List<? extends ObjectId> objects() {
        return sorted;
    }

    public PackScan scan() {
        return new PackScan(sorted, ObjectId.fromRaw(checksum));
    }

    /** Appends the checksum to the pack file, and syncs the file. */
    public void seal() throws IOException {
        file.seal(checksum);
    }

    /** Sorts the entries by ID. Comparing entries misses the processor's cache, so they are presorted by their IDs' first bits. */
    private List<Entry> sort() {
        List<Entry> entries = IntStream.range(0, getObjectCount())
                .mapToLong(place -> (long) firstBits(getObject(place)) << Integer.SIZE | place)
                .sorted()
                .mapToObj(key -> (Entry) getObject((int) key))
                .collect(Collectors.toCollection(ArrayList::new));
        entries.sort(null);
        return entries;
    }

    /**
     * A delta may name its base by ID. If the pack had two copies of that object, a chain of deltas could lead back to itself, and reading
     * it would never end. A base appended to a thin pack can form such a cycle only through its own deltas, which {@link #newInfo} refuses.
     */
    private void requireNoDeltaTwice() throws IOException {
        Entry previous = null;
        for (Entry entry : sorted) {
            if (!entry.appended) {
                if (previous != null && AnyObjectId.isEqual(previous, entry) && previous.depth + entry.depth > 0) {
                    throw new IOException("it holds " + entry.name() + " twice");
                }
                previous = entry;
            }
        }
    }

    private static int firstBits(AnyObjectId id) {
        return (id.getFirstByte() << 16) | (id.getByte(1) << 8) | id.getByte(2);
    }

    @Override
    public void close() throws IOException {
        InflaterCache.release(inflater);
        file.close();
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
    protected void onBeginOfsDelta(long position, long base, long size) {
        bases.announce(base);
        beginEntry(size);
    }

    @Override
    protected void onBeginRefDelta(long position, AnyObjectId base, long size) {
        bases.announce(base);
        beginEntry(size);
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
    protected void onInflatedObjectData(PackedObjectInfo object, int type, byte[] data) {
        if (type == Constants.OBJ_TREE) {
            treeListener.accept(object, data);
        }
        if (resolving) {
            bases.built(object, data.length);
            limits.setWaiting(bases.waitingBytes());
            limits.checkInMemory(bases.largestBytes());
        }
    }

    @Override
    protected void onEndWholeObject(PackedObjectInfo object) {
        object.setCRC((int) crc.getValue());
    }

    @Override
    protected UnresolvedDelta onEndDelta() {
        UnresolvedDelta delta = new UnresolvedDelta();
        delta.setCRC((int) crc.getValue());
        return delta;
    }

    @Override
    protected void onPackFooter(byte[] hash) {
        checksum = hash;
    }

    @Override
    protected PackedObjectInfo newInfo(AnyObjectId id, @Nullable UnresolvedDelta delta, @Nullable ObjectId base) {
        if (delta == null) {
            return new Entry(id, 0);
        }
        if (lastAppended != null && AnyObjectId.isEqual(id, lastAppended)) {
            throw new IllegalArgumentException(id.name() + " is a delta on itself");
        }
        Entry entry = new Entry(id, 1 + (base instanceof Entry inPack ? inPack.depth : 0));
        limits.checkDepth(entry.depth);
        entry.setCRC(delta.getCRC());
        return entry;
    }

    @Override
    protected ObjectTypeAndSize seekDatabase(PackedObjectInfo object, ObjectTypeAndSize info) throws IOException {
        if (resolving) {
            limits.checkInMemory(object.getFullSize());
            bases.beginTree(object, object.getFullSize());
        }
        return seek(object.getOffset(), info);
    }

    /**
     * JGit allocates a delta's result without any callback, so this method reads the result's size ahead and checks it. That read is
     * skipped if the result must be small: each byte of a delta can copy the base at most once.
     */
    @Override
    protected ObjectTypeAndSize seekDatabase(UnresolvedDelta delta, ObjectTypeAndSize info) throws IOException {
        ObjectTypeAndSize header = seek(delta.getOffset(), info);
        boolean small = header.size <= SMALL_RESULT / (1 + bases.largestBytes());
        setMaxObjectSizeLimit(small ? SMALL_RESULT : Long.MAX_VALUE);
        if (!small) {
            inflater.reset();
            InputStream content =
                    new InflaterInputStream(file.from(delta.getOffset() + headerLength), inflater, FIRST_READ);
            limits.checkInMemory(BinaryDelta.getResultSize(content.readNBytes(PackEntries.DELTA_SIZES)));
        }
        return header;
    }

    @Override
    protected int readDatabase(byte[] into, int offset, int length) throws IOException {
        int count = file.read(
                readPosition, into, offset, readPosition == seekPosition ? Math.min(length, FIRST_READ) : length);
        readPosition += count;
        return count;
    }

    @Override
    protected boolean checkCRC(int expected) {
        return expected == (int) crc.getValue();
    }

    @Override
    protected boolean onAppendBase(int type, byte[] data, PackedObjectInfo base) throws IOException {
        ((Entry) base).appended = true;
        lastAppended = base;
        ByteArrayOutputStream entry = new ByteArrayOutputStream();
        PackFormat.writeWhole(type, data.length, new ByteArrayInputStream(data), entry);
        byte[] bytes = entry.toByteArray();
        crc.reset();
        crc.update(bytes);
        base.setCRC((int) crc.getValue());
        base.setOffset(file.size());
        file.append(bytes, 0, bytes.length);
        bases.beginTree(base, data.length);
        return true;
    }

    @Override
    protected void onEndThinPack() throws IOException {
        checksum = file.recount(getObjectCount());
    }

    private void beginEntry(long bytesInMemory) {
        limits.checkInMemory(bytesInMemory);
        crc.reset();
    }

    private ObjectTypeAndSize seek(long position, ObjectTypeAndSize info) throws IOException {
        seekPosition = position;
        readPosition = position;
        crc.reset();
        return readObjectHeader(info);
    }
}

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
 * Stores and indexes a pack as JGit parses it, or only indexes one that is stored already, within {@link PackLimits}. JGit's own writer knows no such limits, and makes
 * three system calls for each object.
 */
public final class IncomingPack extends PackParser implements Closeable {
    /** Enough for most deltas. The parser reads on if it needs more. */
    private static final int FIRST_READ = 256;

    /** A result up to this is charged for once it is built. */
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
    private long soughtPosition;
    private long readPosition;
    private int headerLength;
    private boolean resolving;
    private boolean stored;

    private static final class Entry extends PackedObjectInfo {
        private final int depth;
        private boolean appended;

        Entry(AnyObjectId id, int depth) {
            super(id);
            this.depth = depth;
        }

        /** JGit would write and hash it a byte at a time. */
        @Override
        public void copyRawTo(OutputStream out) throws IOException {
            byte[] raw = new byte[Constants.OBJECT_ID_LENGTH];
            copyRawTo(raw, 0);
            out.write(raw);
        }
    }

    /** The bases of a thin pack are taken from {@code store}, whose objects must equal any of the same ID. */
    public IncomingPack(Supplier<ObjectReader> store, InputStream in, PackBuffer file, PackLimits limits) {
        super(new ThinPackBases(store, limits), in);
        this.file = file;
        this.limits = limits;
        setAllowThin(true);
        setNeedBaseObjectIds(true);
    }

    /** For a pack on disk, which is self-contained. */
    static IncomingPack stored(FileChannel file, PackLimits limits) throws IOException {
        Supplier<ObjectReader> none = () -> {
            throw new IllegalArgumentException("it needs an object that it does not hold");
        };
        IncomingPack pack =
                new IncomingPack(none, Channels.newInputStream(file.position(0)), PackBuffer.stored(file), limits);
        pack.setAllowThin(false);
        pack.setCheckObjectCollisions(false);
        pack.stored = true;
        return pack;
    }

    /** For a self-contained pack that has arrived whole in a file, where it stays. It is checked as one that is arriving. */
    public static IncomingPack spooled(Supplier<ObjectReader> store, FileChannel file, PackLimits limits) {
        IncomingPack pack = new IncomingPack(store, Channels.newInputStream(file), PackBuffer.stored(file), limits);
        pack.setAllowThin(false);
        pack.setCheckEofAfterPackFooter(true);
        return pack;
    }

    /** The listener gets each tree of the pack, once that has passed the object checker. */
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
                    bases.seal();
                }
            });
        } catch (TooLargeObjectInPackException e) {
            if (resolving) {
                throw new IOException("a delta announces more than it can build", e);
            }
            throw ErrorCode.TOO_LARGE.because("The pack has a file of 2 GiB or more, which is not supported.");
        }
        sorted = sort();
        // A stored pack may hold an object twice, as a base that was appended to it when it was thin.
        if (!stored) {
            requireNoDeltaTwice();
        }
    }

    public PackScan scan() {
        return new PackScan(sorted, ObjectId.fromRaw(checksum));
    }

    /** Ends the pack file, and syncs it. */
    public void seal() throws IOException {
        file.seal(checksum);
    }

    /** By ID. Sorting the entries themselves misses the processor's cache at each comparison, so their first bits go ahead. */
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
     * A delta names its base by ID, so with two copies of an object a chain could lead back to itself, and never be read to
     * its end. A base that is appended to a thin pack can do that only through its own deltas, which {@link #newInfo} sees.
     */
    private void requireNoDeltaTwice() throws IOException {
        Entry before = null;
        for (Entry entry : sorted) {
            if (!entry.appended) {
                if (before != null && AnyObjectId.isEqual(before, entry) && before.depth + entry.depth > 0) {
                    throw new IOException("it holds " + entry.name() + " twice");
                }
                before = entry;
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
        begin(type == Constants.OBJ_BLOB ? 0 : size);
    }

    @Override
    protected void onBeginOfsDelta(long position, long base, long size) {
        bases.announce(base);
        begin(size);
    }

    @Override
    protected void onBeginRefDelta(long position, AnyObjectId base, long size) {
        bases.announce(base);
        begin(size);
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
            bases.begin(object, object.getFullSize());
        }
        return seek(object.getOffset(), info);
    }

    /**
     * JGit takes the memory for a delta's result without a word, so its size is read ahead. That is spared where it cannot
     * be large, as each byte of a delta copies the base once at most.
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
                readPosition, into, offset, readPosition == soughtPosition ? Math.min(length, FIRST_READ) : length);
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
        bases.begin(base, data.length);
        return true;
    }

    @Override
    protected void onEndThinPack() throws IOException {
        checksum = file.recount(getObjectCount());
    }

    private void begin(long bytesInMemory) {
        limits.checkInMemory(bytesInMemory);
        crc.reset();
    }

    private ObjectTypeAndSize seek(long position, ObjectTypeAndSize info) throws IOException {
        soughtPosition = position;
        readPosition = position;
        crc.reset();
        return readObjectHeader(info);
    }
}

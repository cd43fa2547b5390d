package dev.holdfast.disk.pack;

import dev.holdfast.disk.deltas.DeltaResolver;
import dev.holdfast.disk.deltas.ParsedEntry;
import dev.holdfast.disk.deltas.PendingDeltas;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/**
 * Parses a pack within {@link PackLimits}. It stores and indexes a pack that is arriving, or only indexes one that is already on disk.
 * JGit's own file parser has no such limits, and uses one core. Not thread-safe.
 *
 * <ol>
 *   <li>The {@link EntryParser} reads the stream to its end, and hashes the whole objects.
 *   <li>The {@link DeltaResolver} reads the deltas back from the file, and builds and hashes their objects.
 *   <li>If the pack is thin, each stored object that a delta still needs is appended to it, and its deltas are built.
 * </ol>
 */
public final class IncomingPack implements Closeable {
    private final PendingDeltas pending = new PendingDeltas();
    private final InputStream in;
    private final PackBuffer file;
    private final PackLimits limits;
    private final boolean arriving;

    /** Null for a pack that is itself stored. While deltas are built, it is guarded by {@link Rules}. */
    private final @Nullable ObjectReader stored;

    private byte[] checksum = new byte[0];
    private List<ParsedEntry> sorted = List.of();

    /** Checks the content of commits, trees and tags. It is called by several threads at once, and may be given files too. */
    @FunctionalInterface
    public interface ObjectCheck {
        ObjectCheck NONE = (id, type, content, checkedBase) -> {};

        /** {@code checkedBase} is the content of the object's delta base, if that has passed this same check. */
        void check(AnyObjectId id, int type, byte[] content, byte @Nullable [] checkedBase) throws IOException;
    }

    private IncomingPack(
            @Nullable ObjectReader stored, InputStream in, PackBuffer file, PackLimits limits, boolean arriving) {
        this.stored = stored;
        this.in = in;
        this.file = file;
        this.limits = limits;
        this.arriving = arriving;
    }

    /** For a pack that is arriving. {@code stored} supplies a thin pack's bases, and the objects to compare with for hash collisions. */
    public static IncomingPack arriving(ObjectReader stored, InputStream in, PackBuffer file, PackLimits limits) {
        return new IncomingPack(stored, in, file, limits, true);
    }

    /** For a self-contained pack that was first received into a file, where it stays. It gets the checks of an arriving pack. */
    public static IncomingPack spooled(ObjectReader stored, FileChannel file, PackLimits limits) {
        return new IncomingPack(stored, Channels.newInputStream(file), PackBuffer.stored(file), limits, false);
    }

    /** For a pack that a replica already has, which must be self-contained. */
    static IncomingPack stored(FileChannel file, PackLimits limits) throws IOException {
        return new IncomingPack(
                null, Channels.newInputStream(file.position(0)), PackBuffer.stored(file), limits, false);
    }

    /** Reads the stream to the pack's end, and checks each object. The assistants help with the deltas if they are free. */
    public void read(ObjectCheck check, Executor assistants) throws IOException {
        List<ParsedEntry> entries = readEntries(check);
        if (pending.size() > 0) {
            DeltaResolver resolver = new DeltaResolver(file.flushed(), pending, new Rules(check));
            resolver.resolve(entries, assistants);
            boolean thin = pending.size() > 0;
            if (thin && arriving && stored != null) {
                appendBases(stored, resolver, entries);
            }
            if (pending.size() > 0) {
                throw new IOException("it has " + pending.size() + " deltas whose bases it does not hold");
            }
            entries.addAll(resolver.built());
            if (thin) {
                checksum = file.recount(entries.size());
            }
        }
        sorted = sort(entries);
        // A stored pack may hold an object twice, if it arrived thin and the object was appended as a base.
        if (stored != null) {
            requireNoDeltaTwice();
        }
    }

    /** The objects that {@link #read} found or appended, in the order of their IDs. */
    public List<ParsedEntry> objects() {
        return sorted;
    }

    public PackScan scan() {
        return new PackScan(sorted, ObjectId.fromRaw(checksum));
    }

    /** Appends the checksum to the pack file, and syncs the file. */
    public void seal() throws IOException {
        file.seal(checksum);
    }

    /** Closes the file, but not the reader of the stored objects. */
    @Override
    public void close() throws IOException {
        file.close();
    }

    private List<ParsedEntry> readEntries(ObjectCheck check) throws IOException {
        EntryParser parser = new EntryParser(in, file, limits, pending, check, stored);
        parser.setCheckEofAfterPackFooter(!arriving);
        List<ParsedEntry> whole = parser.read();
        checksum = parser.checksum();
        return whole;
    }

    /**
     * Takes one base at a time, so that no two can be built from each other. A base that is not stored may yet be built from a later one.
     */
    private void appendBases(ObjectReader from, DeltaResolver resolver, List<ParsedEntry> entries) throws IOException {
        for (ObjectId id : pending.awaitedBases()) {
            if (pending.awaits(id) && from.has(id)) {
                limits.checkInMemory(from.getObjectSize(id, ObjectReader.OBJ_ANY));
                ObjectLoader base = from.open(id);
                byte[] content = base.getCachedBytes(Integer.MAX_VALUE);
                ParsedEntry entry = append(id, base.getType(), content);
                entries.add(entry);
                int before = resolver.built().size();
                resolver.resolve(entry, content);
                if (resolver.built().subList(before, resolver.built().size()).contains(id)) {
                    throw new IOException(id.name() + " is a delta on itself");
                }
            }
        }
        List<ObjectId> missing = pending.awaitedBases();
        if (!missing.isEmpty()) {
            throw new MissingObjectException(missing.get(0), "delta base");
        }
    }

    private ParsedEntry append(ObjectId id, int type, byte[] content) throws IOException {
        ByteArrayOutputStream written = new ByteArrayOutputStream();
        PackFormat.writeWhole(type, content.length, new ByteArrayInputStream(content), written);
        byte[] bytes = written.toByteArray();
        CRC32 crc = new CRC32();
        crc.update(bytes);
        // An appended entry is never read back, so the length of its header does not matter.
        ParsedEntry entry = new ParsedEntry(id, ParsedEntry.Form.APPENDED, 0);
        entry.setType(type);
        entry.setFullSize(content.length);
        entry.setCRC((int) crc.getValue());
        entry.setOffset(file.size());
        file.append(bytes, 0, bytes.length);
        return entry;
    }

    /** Sorts the entries by ID. Comparing entries misses the processor's cache, so they are presorted by their IDs' first bits. */
    private static List<ParsedEntry> sort(List<ParsedEntry> unsorted) {
        List<ParsedEntry> entries = IntStream.range(0, unsorted.size())
                .mapToLong(place -> (long) firstBits(unsorted.get(place)) << Integer.SIZE | place)
                .sorted()
                .mapToObj(key -> unsorted.get((int) key))
                .collect(Collectors.toCollection(ArrayList::new));
        entries.sort(null);
        return entries;
    }

    private static int firstBits(AnyObjectId id) {
        return (id.getFirstByte() << 16) | (id.getByte(1) << 8) | id.getByte(2);
    }

    /**
     * A delta may name its base by ID. If the pack had two copies of that object, a chain of deltas could lead back to itself, and reading
     * it would never end. A base appended to a thin pack can form such a cycle only through its own deltas, which {@link #appendBases}
     * refuses.
     */
    private void requireNoDeltaTwice() throws IOException {
        ParsedEntry previous = null;
        for (ParsedEntry entry : sorted) {
            if (entry.form() != ParsedEntry.Form.APPENDED) {
                if (previous != null
                        && AnyObjectId.isEqual(previous, entry)
                        && (previous.form() == ParsedEntry.Form.DELTA || entry.form() == ParsedEntry.Form.DELTA)) {
                    throw new IOException("it holds " + entry.name() + " twice");
                }
                previous = entry;
            }
        }
    }

    private final class Rules implements DeltaResolver.Rules {
        private final ObjectCheck check;

        Rules(ObjectCheck check) {
            this.check = check;
        }

        @Override
        public void reserve(long bytes, long waitingBytes) {
            limits.checkInMemory(bytes, waitingBytes);
        }

        @Override
        public void checkDelta(byte[] delta, int baseBytes, int depth) throws IOException {
            limits.checkDelta(delta, baseBytes, depth);
        }

        @Override
        public void checkObject(ParsedEntry object, byte[] content, ParsedEntry base, byte[] baseContent)
                throws IOException {
            check.check(
                    object, object.getType(), content, base.form() == ParsedEntry.Form.APPENDED ? null : baseContent);
            requireNoCollision(object, content);
        }

        private synchronized void requireNoCollision(ParsedEntry object, byte[] content) throws IOException {
            if (stored != null && stored.has(object)) {
                ObjectLoader other = stored.open(object, object.getType());
                if (other.getSize() != content.length
                        || !Arrays.equals(content, other.getCachedBytes(content.length))) {
                    throw new IOException("its object " + object.name() + " differs from the stored one of that ID");
                }
            }
        }
    }
}

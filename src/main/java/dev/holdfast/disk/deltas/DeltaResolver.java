package dev.holdfast.disk.deltas;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.eclipse.jgit.internal.storage.pack.BinaryDelta;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.util.sha1.SHA1;

/**
 * Builds and hashes a pack's deltas, with collision detection. The deltas that descend from one whole object are a <i>family</i>. One
 * thread builds a family, depth first, and holds each base until the last delta on it is built. So a straight chain holds one base at a
 * time, but a chain that branches at every step holds them all.
 *
 * <p>Families are built side by side, yet a pack claims the memory of its largest family alone, so the number of cores never decides
 * whether it is accepted. For that, only one thread at a time may hold more than a small allowance. The allowances of a node's assistants
 * together are a sixteenth of the heap, and lie outside the memory budget.
 */
public final class DeltaResolver {
    /** Building a delta holds three things at once: the base, the delta and the result. */
    public static final int COPIES = 3;

    /** For fewer deltas than this, waking another thread costs more than it saves. */
    private static final int DELTAS_FOR_A_THREAD = 100;

    private final int cores = Runtime.getRuntime().availableProcessors();
    private final long allowance = Runtime.getRuntime().maxMemory() / 16 / cores;
    private final ReentrantLock overAllowance = new ReentrantLock();
    private final List<ParsedEntry> built = Collections.synchronizedList(new ArrayList<>());
    private final Crew crew = new Crew();
    private final FileChannel file;
    private final PendingDeltas pending;
    private final Rules rules;

    /** What a pack must keep to. Several threads call these methods at once, and any failure ends the work. */
    public interface Rules {
        /** Called before this many bytes are allocated for a base, a delta or a result, beside bases that wait for later deltas. */
        void reserve(long bytes, long waitingBytes);

        /** The depth is 1 for a delta on a whole object. */
        void checkDelta(byte[] delta, int baseBytes, int depth) throws IOException;

        void checkObject(ParsedEntry object, byte[] content, ParsedEntry base, byte[] baseContent) throws IOException;
    }

    /** An object in memory, with the deltas on it that are still to be built. {@code waitingBytes} is the size of the bases below it. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Base(
            ParsedEntry entry, byte[] content, int depth, long waitingBytes, List<PendingDeltas.Delta> deltas) {}

    public DeltaResolver(FileChannel file, PendingDeltas pending, Rules rules) {
        this.file = file;
        this.pending = pending;
        this.rules = rules;
    }

    /** Builds the families of these whole objects. Call it once. */
    public void resolve(List<ParsedEntry> whole, Executor assistants) throws IOException {
        AtomicInteger next = new AtomicInteger();
        crew.run(
                () -> {
                    try (Builder builder = new Builder()) {
                        for (int i = next.getAndIncrement();
                                i < whole.size() && !crew.hasFailed();
                                i = next.getAndIncrement()) {
                            builder.readAndBuild(whole.get(i));
                        }
                    }
                },
                assistants,
                Math.min(cores, pending.size() / DELTAS_FOR_A_THREAD) - 1);
    }

    /** Builds the family of a base that has been appended to a thin pack, on this thread. */
    public void resolve(ParsedEntry appended, byte[] content) throws IOException {
        try (Builder builder = new Builder()) {
            builder.buildFamily(new Base(appended, content, 0, 0, pending.take(appended)));
        }
    }

    /** The objects built so far, in no particular order. */
    public List<ParsedEntry> built() {
        return built;
    }

    /** The work of one thread. */
    private final class Builder implements AutoCloseable {
        private final EntryInflater entries = new EntryInflater(file);
        private final SHA1 hash = SHA1.newInstance();
        private final Deque<Base> held = new ArrayDeque<>();

        void readAndBuild(ParsedEntry whole) throws IOException {
            List<PendingDeltas.Delta> deltas = pending.take(whole);
            if (!deltas.isEmpty()) {
                reserve(whole.getFullSize(), 0);
                held.push(new Base(whole, read(whole), 0, 0, deltas));
                buildHeld();
                release();
            }
        }

        void buildFamily(Base root) throws IOException {
            held.push(root);
            buildHeld();
        }

        @Override
        public void close() {
            release();
            entries.close();
        }

        private byte[] read(ParsedEntry whole) throws IOException {
            return entries.inflate(
                    whole.getOffset(), whole.headerLength(), Math.toIntExact(whole.getFullSize()), whole.getCRC());
        }

        private void buildHeld() throws IOException {
            while (!held.isEmpty() && !crew.hasFailed()) {
                buildNext(held.element());
            }
        }

        private void buildNext(Base base) throws IOException {
            PendingDeltas.Delta delta = base.deltas().remove(base.deltas().size() - 1);
            byte[] content = apply(delta, base);
            ParsedEntry entry = identify(delta, base.entry().getType(), content);
            rules.checkObject(entry, content, base.entry(), base.content());
            built.add(entry);
            long waitingBytes = base.waitingBytes();
            if (base.deltas().isEmpty()) {
                held.pop();
            } else {
                waitingBytes += base.content().length;
            }
            List<PendingDeltas.Delta> deltas = pending.take(entry);
            if (!deltas.isEmpty()) {
                held.push(new Base(entry, content, base.depth() + 1, waitingBytes, deltas));
            }
        }

        private byte[] apply(PendingDeltas.Delta delta, Base base) throws IOException {
            reserve(Math.max(delta.bytes(), base.content().length), base.waitingBytes());
            byte[] instructions =
                    entries.inflate(delta.getOffset(), delta.headerLength(), delta.bytes(), delta.getCRC());
            rules.checkDelta(instructions, base.content().length, base.depth() + 1);
            reserve(BinaryDelta.getResultSize(instructions), base.waitingBytes());
            return BinaryDelta.apply(base.content(), instructions);
        }

        private ParsedEntry identify(PendingDeltas.Delta delta, int type, byte[] content) {
            hash.reset();
            hash.update(Constants.encodedTypeString(type));
            hash.update((byte) ' ');
            hash.update(Constants.encodeASCII(content.length));
            hash.update((byte) 0);
            hash.update(content);
            ParsedEntry entry = new ParsedEntry(hash.toObjectId(), ParsedEntry.Form.DELTA, delta.headerLength());
            entry.setType(type);
            entry.setOffset(delta.getOffset());
            entry.setCRC(delta.getCRC());
            entry.setFullSize(content.length);
            return entry;
        }

        private void reserve(long bytes, long waitingBytes) {
            rules.reserve(bytes, waitingBytes);
            if (waitingBytes + COPIES * bytes > allowance && !overAllowance.isHeldByCurrentThread()) {
                overAllowance.lock();
            }
        }

        private void release() {
            held.clear();
            if (overAllowance.isHeldByCurrentThread()) {
                overAllowance.unlock();
            }
        }
    }
}

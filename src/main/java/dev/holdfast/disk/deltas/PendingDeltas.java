package dev.holdfast.disk.deltas;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.transport.PackParser;
import org.eclipse.jgit.util.LongMap;
import org.jspecify.annotations.Nullable;

/** The deltas of a pack that are still to be built, by their bases. A delta names its base by its offset or by its ID. Thread-safe. */
public final class PendingDeltas {
    private final LongMap<Delta> byOffset = new LongMap<>();
    private final Map<ObjectId, Delta> byId = new LinkedHashMap<>();
    private int size;

    /** An entry that holds a delta. JGit's parser sets its offset. */
    public static final class Delta extends PackParser.UnresolvedDelta {
        private final int bytes;
        private int headerLength;

        /** Another delta on the same base. */
        private @Nullable Delta sibling;

        private Delta(int bytes) {
            this.bytes = bytes;
        }

        public void setHeaderLength(int length) {
            headerLength = length;
        }

        int headerLength() {
            return headerLength;
        }

        /** The size of the inflated delta. */
        int bytes() {
            return bytes;
        }
    }

    public synchronized Delta add(long baseOffset, int bytes) {
        Delta delta = new Delta(bytes);
        delta.sibling = byOffset.put(baseOffset, delta);
        size++;
        return delta;
    }

    public synchronized Delta add(AnyObjectId base, int bytes) {
        Delta delta = new Delta(bytes);
        delta.sibling = byId.put(base.copy(), delta);
        size++;
        return delta;
    }

    public synchronized int size() {
        return size;
    }

    /** The IDs that deltas still wait for. */
    public synchronized List<ObjectId> awaitedBases() {
        return List.copyOf(byId.keySet());
    }

    public synchronized boolean awaits(ObjectId base) {
        return byId.containsKey(base);
    }

    /** Removes and returns the deltas on this base, the last in the pack first. */
    synchronized List<Delta> take(ParsedEntry base) {
        List<Delta> deltas = new ArrayList<>();
        addAll(byOffset.remove(base.getOffset()), deltas);
        addAll(byId.remove(base), deltas);
        deltas.sort(Comparator.comparingLong(Delta::getOffset).reversed());
        size -= deltas.size();
        return deltas;
    }

    private static void addAll(@Nullable Delta first, List<Delta> to) {
        for (Delta delta = first; delta != null; delta = delta.sibling) {
            to.add(delta);
        }
    }
}

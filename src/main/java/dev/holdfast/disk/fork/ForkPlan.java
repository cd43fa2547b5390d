package dev.holdfast.disk.fork;

import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.BasePack;
import dev.holdfast.disk.replica.ObjectStore;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.io.function.IOStream;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;

/** Which of its parent's packs a fork shares, and which objects remain to be copied. Every method blocks. Not thread-safe. */
final class ForkPlan {
    /** Housekeeping keeps a shared pack, and each pack slows reads down. */
    private static final int MAX_SHARED = 8;

    /** A pack under this fraction of the replica is not worth sharing. Fifty copies of it are still a fifth of one of the replica. */
    private static final int WORTH_DIVISOR = 256;

    private final ObjectStore parent;
    private final List<StoredPack> packs = new ArrayList<>();
    private final List<StoredPack> shared = new ArrayList<>();
    private final long leastSharedBytes;
    private TypedObjectSet remainder = new TypedObjectSet();

    private ForkPlan(ObjectStore parent) throws IOException {
        this.parent = parent;
        parent.runLocked(() -> packs.addAll(parent.packs().all()));
        this.leastSharedBytes = packs.stream().mapToLong(StoredPack::bytes).sum() / WORTH_DIVISOR;
    }

    /** Plans a fork whose refs point at the tips, which must all be stored. */
    static ForkPlan of(ObjectStore parent, Set<ObjectId> tips, OutlineCache outlines) throws IOException {
        ForkPlan plan = new ForkPlan(parent);
        Optional<StoredPack> base = parent.packs().base();
        List<StoredPack> candidates = plan.packs.stream()
                .filter(pack -> pack.kind() != PackKind.BASE && pack.bytes() >= plan.leastSharedBytes)
                .toList();
        ReachedBase assumed = base.isPresent() ? ReachedBase.of(base.get()) : ReachedBase.NONE;
        plan.choose(ReachWalk.run(parent, tips, assumed, candidates, outlines));
        return plan;
    }

    List<StoredPack> shared() {
        return shared;
    }

    TypedObjectSet remainder() {
        return remainder;
    }

    /** Whether the next fork would share the pack of the remainder, given its size. */
    boolean isWorthSharing(long remainderBytes) {
        return remainderBytes >= leastSharedBytes && shared.size() < MAX_SHARED;
    }

    private void choose(ReachWalk.Reach reach) throws IOException {
        reach.base().pack().ifPresent(shared::add);
        if (shared.size() + reach.packs().size() < MAX_SHARED) {
            shared.addAll(reach.packs());
        } else {
            chooseAmongMany(reach);
        }
        remainder = unshared(reach);
    }

    /**
     * Takes the pack that adds most, again and again. If much remains, the last place goes to the remainder instead. The next fork then
     * makes the same choice and finds the remainder among the parent's packs, so it copies nothing again.
     */
    private void chooseAmongMany(ReachWalk.Reach reach) throws IOException {
        while (shared.size() < MAX_SHARED) {
            Optional<StoredPack> next = addingMost(reach.packs());
            if (next.isEmpty()) {
                return;
            }
            shared.add(next.get());
        }
        List<StoredPack> others =
                packs.stream().filter(pack -> !shared.contains(pack)).toList();
        if (BasePack.storedBytes(others, unshared(reach)) >= leastSharedBytes) {
            shared.remove(MAX_SHARED - 1);
        }
    }

    private Optional<StoredPack> addingMost(List<StoredPack> whole) throws IOException {
        ObjectIdSet inShared = sharedObjects();
        Optional<StoredPack> best = Optional.empty();
        long most = 0;
        for (StoredPack pack : whole) {
            long added = shared.contains(pack) ? 0 : BasePack.storedBytes(List.of(pack), id -> !inShared.contains(id));
            if (added > most) {
                best = Optional.of(pack);
                most = added;
            }
        }
        return best;
    }

    private TypedObjectSet unshared(ReachWalk.Reach reach) throws IOException {
        ObjectIdSet inShared = sharedObjects();
        List<StoredPack> passedOver =
                reach.packs().stream().filter(pack -> !shared.contains(pack)).toList();
        try (ObjectReader reader = parent.reader()) {
            TypedObjectSet objects = TypedObjectSet.inPacks(reader, passedOver, inShared);
            for (TypedObjectSet.Link object : reach.objects()) {
                if (!inShared.contains(object)) {
                    objects.add(object, object.type());
                }
            }
            return objects;
        }
    }

    private ObjectIdSet sharedObjects() throws IOException {
        List<CheckedIndex> indexes =
                IOStream.of(shared).map(StoredPack::requireIndex).collect(Collectors.toList());
        return id -> indexes.stream().anyMatch(index -> index.contains(id));
    }
}

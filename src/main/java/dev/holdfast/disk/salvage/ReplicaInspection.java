package dev.holdfast.disk.salvage;

import static java.util.Objects.requireNonNull;
import static org.apache.commons.io.function.IOConsumer.forEach;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.pack.PackSet;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.refs.RefShards;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Ref;

/** The part of verification that reads all of a replica's objects, to see whether the replica is sound. */
public final class ReplicaInspection {
    private ReplicaInspection() {}

    /**
     * Blocks. Hashes every object, and fails with {@link Damage} unless everything that objects and refs refer to is present. A wrong index
     * is repaired. Every pack is examined before the method fails, so that a {@link Salvage} knows all the damaged packs.
     */
    public static void run(OpenReplica replica) throws IOException {
        ObjectStore store = replica.objects();
        PackSet packs = store.packs();
        List<StoredPack> all = new ArrayList<>();
        store.runLocked(() -> {
            packs.discover();
            all.addAll(packs.all());
        });
        TypedObjectSet referredTo = new TypedObjectSet();
        forEach(all, pack -> pack.verify(referredTo));
        // JGit may have given up on packs that an operator has since repaired. Closing makes it look again.
        packs.database().close();
        packs.requireUndamaged();

        try (ObjectReader reader = store.unmeteredReader()) {
            forEach(referredTo, object -> requirePresent(reader, object));
            Map<String, Ref> refs = replica.refs().asFound();
            forEach(refs.values(), ref -> requirePresent(reader, requireNonNull(ref.getObjectId())));
            for (String shard : RefShards.KEEP_AROUND) {
                Map<RefName, Sha> pins = replica.refs().withPrefix(RefName.KEEP_AROUND + shard);
                forEach(pins.values(), pinned -> requirePresent(reader, pinned.objectId()));
            }
        }
        store.history().recheck();
    }

    private static void requirePresent(ObjectReader reader, ObjectId object) throws IOException {
        if (!reader.has(object)) {
            throw new MissingObjectException(object, "object");
        }
    }
}

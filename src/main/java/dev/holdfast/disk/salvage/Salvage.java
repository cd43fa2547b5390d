package dev.holdfast.disk.salvage;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.ReplicaLock;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.IncompleteObjects;
import dev.holdfast.disk.pack.PackEntries;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackFormat;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.PackList;
import dev.holdfast.disk.pack.PackScan;
import dev.holdfast.disk.pack.PackSet;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.Retention;
import dev.holdfast.model.Loss;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.StreamSupport;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.jboss.logging.Logger;

/**
 * Makes the most of a corrupt replica that cannot be replaced, after an {@link ReplicaInspection} has found its damaged packs. It deletes
 * nothing.
 *
 * <ol>
 *   <li>Copy the intact entries of each damaged pack into a new pack, and move the damaged one to {@code holdfast-damaged}.
 *   <li>Take what is needed from any {@link DoubtfulPacks}.
 *   <li>Walk from every ref and pin, to find those whose history is incomplete. If there are any, stop and say so.
 *   <li>Otherwise only unreachable objects are lost. Move aside those that depend on them, so that the store is closed again.
 * </ol>
 *
 * Until the last step is done, the damaged packs stay on the {@link PackList}, so even after a crash nothing passes for absent.
 */
public final class Salvage {
    private static final Logger LOG = Logger.getLogger(Salvage.class);

    private final OpenReplica replica;
    private final ObjectStore store;
    private final PackSet packs;

    private Salvage(OpenReplica replica) {
        this.replica = replica;
        this.store = replica.objects();
        this.packs = store.packs();
    }

    /** Blocks. Gives what is lost, or empty if the replica is whole again. */
    public static Optional<Loss> run(OpenReplica replica, String node, Retention.Source source) throws IOException {
        Salvage salvage = new Salvage(replica);
        replica.lock().runPatiently(salvage.store::beginRepack);
        try {
            return salvage.run(node, source);
        } finally {
            salvage.store.endRepack();
        }
    }

    private Optional<Loss> run(String node, Retention.Source source) throws IOException {
        for (StoredPack pack : packs.damaged()) {
            // An operator may have put a good file back since the inspection, or may be about to.
            pack.verify(new TypedObjectSet());
            if (pack.damage().isPresent() && pack.hasFiles()) {
                rescueIntactEntries(pack);
                change(() -> packs.setAsideAsDamaged(pack));
            }
        }
        DoubtfulPacks.reclaim(replica, source);
        try (ObjectReader reader = store.unmeteredReader()) {
            IncompleteObjects search = new IncompleteObjects(reader, id -> false, false);
            Loss loss = findLoss(node, source, search);
            if (loss.objectCount() > 0) {
                change(packs::noteLoss);
                return Optional.of(loss);
            }
            closeStore(reader, search);
            return Optional.empty();
        }
    }

    private void rescueIntactEntries(StoredPack pack) throws IOException {
        if (pack.index().isEmpty() || pack.bytes() == 0) {
            return;
        }
        try (ScratchDirectory work = packs.files().scratch();
                PackEntries entries = pack.entries()) {
            BitSet buildable = new BitSet();
            for (int place = 0; place < entries.index().size(); place++) {
                buildable.set(place, entries.intactWithBases(place));
            }
            if (!buildable.isEmpty()) {
                Path rescued = PackKind.INCOMING.newName(work.directory().resolve("pack"));
                Disk disk = store.resources().disk();
                disk.write(PackFiles.part(rescued, PackFiles.PACK), out -> copy(entries, buildable, out));
                try (FileChannel file = FileChannel.open(PackFiles.part(rescued, PackFiles.PACK))) {
                    disk.write(
                            PackFiles.part(rescued, PackFiles.INDEX),
                            PackScan.of(file, new TypedObjectSet(), store.resources())::writeIndex);
                }
                store.install(rescued, List.of());
            }
        }
    }

    /** The gaps change every offset, so each delta names its base by ID. */
    private static void copy(PackEntries entries, BitSet places, OutputStream file) throws IOException {
        DigestOutputStream out = new DigestOutputStream(file, Constants.newMessageDigest());
        PackFormat.writeHeader(places.cardinality(), out);
        for (int place = places.nextSetBit(0); place >= 0; place = places.nextSetBit(place + 1)) {
            PackEntries.Header header = entries.header(place);
            PackFormat.writeTypeAndSize(header.isDelta() ? Constants.OBJ_REF_DELTA : header.type(), header.size(), out);
            if (header.isDelta()) {
                entries.index().objectAt(header.base()).copyRawTo(out);
            }
            entries.copyData(place, out);
        }
        file.write(out.getMessageDigest().digest());
    }

    private Loss findLoss(String node, Retention.Source source, IncompleteObjects search) throws IOException {
        List<RefName> names = new ArrayList<>();
        List<ObjectId> targets = new ArrayList<>();
        source.forEachRef((name, sha) -> {
            names.add(name);
            targets.add(sha.objectId());
        });
        List<RefName> refs = new ArrayList<>();
        SortedSet<Sha> pins = new TreeSet<>();
        for (int i = 0; i < names.size(); i++) {
            if (search.isIncomplete(targets.get(i)) && names.get(i).reserved()) {
                pins.add(Sha.of(targets.get(i)));
            } else if (search.isIncomplete(targets.get(i))) {
                refs.add(names.get(i));
            }
        }
        // The commit of an unwritten pin may never have existed, so it counts only if this replica had it.
        List<CheckedIndex> former = packs.files().damagedIndexes();
        for (Sha sha : source.awaited()) {
            ObjectId commit = sha.objectId();
            if ((packs.holds(commit) || former.stream().anyMatch(index -> index.contains(commit)))
                    && search.isIncomplete(commit)) {
                pins.add(sha);
            }
        }
        return Loss.of(node, search.unreadable(), refs, pins);
    }

    private void closeStore(ObjectReader reader, IncompleteObjects search) throws IOException {
        List<StoredPack> incomplete = new ArrayList<>();
        for (StoredPack pack : packs.all()) {
            if (pack.damage().isEmpty()
                    && StreamSupport.stream(pack.requireIndex().objects().spliterator(), false)
                            .anyMatch(search::isIncomplete)) {
                incomplete.add(pack);
            }
        }
        store.add(reader, TypedObjectSet.inPacks(reader, incomplete, search::isIncomplete));
        change(packs::noteLoss);
        for (StoredPack pack : incomplete) {
            change(() -> packs.setAsideAsDamaged(pack));
        }
        change(packs::forgetDamaged);
        LOG.warnf(
                "Repository %s is whole again: its refs and pins lost nothing. What was damaged is kept in %s",
                store.id(), packs.files().replica().resolve(PackFiles.DAMAGED));
    }

    private void change(ReplicaLock.Step step) throws IOException {
        replica.lock().runPatiently(() -> {
            store.requireOpen();
            step.run();
        });
    }
}

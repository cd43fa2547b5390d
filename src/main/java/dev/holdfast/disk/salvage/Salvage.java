package dev.holdfast.disk.salvage;

import static org.apache.commons.io.function.IOConsumer.forEach;

import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.IncompleteObjects;
import dev.holdfast.disk.pack.PackEntries;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackFormat;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.PackList;
import dev.holdfast.disk.pack.PackResources;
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
import java.util.stream.Collectors;
import org.apache.commons.io.function.IOStream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.jboss.logging.Logger;

/**
 * The repair of a corrupt replica that has no good copy to replace it. A {@link ReplicaInspection} must have found its damaged packs.
 * Nothing is deleted.
 *
 * <ol>
 *   <li>Copy the intact entries of each damaged pack into a new pack, and move the damaged pack to {@code holdfast-damaged}.
 *   <li>Copy the retained objects out of any {@link DoubtfulPacks}, which include the intact files among those that were set aside.
 *   <li>Walk from every ref and pin, to find those whose history is incomplete. If there are any, stop and report them.
 *   <li>Otherwise only unreachable objects are lost. Set aside the objects that refer to them, so that the {@link ObjectStore} is closed
 *       again.
 * </ol>
 *
 * The damaged packs stay on the {@link PackList} until the last step is done. So even after a crash, no lost object is reported as absent.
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

    /** Blocks. Returns what is lost, or empty if the replica is whole again. */
    public static Optional<Loss> run(OpenReplica replica, String node, Retention.Source source) throws IOException {
        Salvage salvage = new Salvage(replica);
        replica.lock().runPatiently(salvage.store.changes()::beginRepack);
        try {
            return salvage.run(node, source);
        } finally {
            salvage.store.changes().endRepack();
        }
    }

    private Optional<Loss> run(String node, Retention.Source source) throws IOException {
        for (StoredPack pack : packs.damaged()) {
            // An operator may have put a good file back since the inspection, or may be about to.
            pack.verify(new TypedObjectSet());
            if (pack.damage().isPresent() && pack.hasFiles()) {
                rescueIntactEntries(pack);
                store.runLocked(() -> packs.setAsideAsDamaged(pack));
            }
        }
        DoubtfulPacks.addIntactAmongSetAside(packs);
        DoubtfulPacks.copyRetained(replica, source);
        try (ObjectReader reader = store.unmeteredReader()) {
            IncompleteObjects search = new IncompleteObjects(reader, id -> false, false);
            Loss loss = findLoss(node, source, search);
            if (loss.objectCount() > 0) {
                store.runLocked(packs::noteLoss);
                return Optional.of(loss);
            }
            removeIncompleteObjects(reader, search);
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
                Path file = PackFiles.part(rescued, PackFiles.PACK);
                store.resources().disk().write(file, out -> copy(entries, buildable, out));
                writeIndex(rescued, store.resources());
                store.changes().install(rescued, List.of());
            }
        }
    }

    /** Hashes every object of a pack, and writes the pack's index. */
    static void writeIndex(Path pack, PackResources resources) throws IOException {
        try (FileChannel file = FileChannel.open(PackFiles.part(pack, PackFiles.PACK))) {
            PackScan scan = PackScan.of(file, new TypedObjectSet(), resources);
            resources.disk().write(PackFiles.part(pack, PackFiles.INDEX), scan::writeIndex);
        }
    }

    /** Writes a pack of the chosen entries. Leaving entries out shifts the offsets, so each delta names its base by ID. */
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
            if (search.isIncomplete(targets.get(i))) {
                if (names.get(i).reserved()) {
                    pins.add(Sha.of(targets.get(i)));
                } else {
                    refs.add(names.get(i));
                }
            }
        }
        // The commit of an unwritten pin may never have existed, so it counts only if this replica had it.
        List<CheckedIndex> former = packs.files().damagedIndexes();
        for (Sha sha : source.unwrittenPins()) {
            ObjectId commit = sha.objectId();
            if ((packs.holds(commit) || former.stream().anyMatch(index -> index.contains(commit)))
                    && search.isIncomplete(commit)) {
                pins.add(sha);
            }
        }
        return Loss.of(node, search.unreadable(), refs, pins);
    }

    private void removeIncompleteObjects(ObjectReader reader, IncompleteObjects search) throws IOException {
        List<StoredPack> incomplete = IOStream.of(packs.all())
                .filter(pack -> pack.damage().isEmpty())
                .filter(pack -> IOStream.of(pack.requireIndex().objects()).anyMatch(search::isIncomplete))
                .collect(Collectors.toList());
        store.add(reader, TypedObjectSet.inPacks(reader, incomplete, search::isIncomplete));
        store.runLocked(packs::noteLoss);
        forEach(incomplete, pack -> store.runLocked(() -> packs.setAsideAsDamaged(pack)));
        store.runLocked(packs::forgetDamaged);
        LOG.warnf(
                "Repository %s is whole again: its refs and pins lost nothing. What was damaged is kept in %s",
                store.id(), packs.files().replica().resolve(PackFiles.DAMAGED));
    }
}

package dev.holdfast.disk.salvage;

import static org.apache.commons.io.function.IOConsumer.forEach;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.HashingReader;
import dev.holdfast.disk.pack.IncompleteObjects;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.pack.PackSet;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.Retention;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * Intact packs that were found in a replica under another pack's index or name, and so may belong to another repository. They are never
 * served. But an object that this repository's refs, pins or ref log reach is its own in any case, so a {@link Salvage} copies those
 * objects.
 */
public final class DoubtfulPacks {
    private DoubtfulPacks() {}

    /**
     * Blocks. Treats each intact file that was set aside for a pack that is still damaged as doubtful. An operator takes no lock to put a
     * pack into a replica. So a salvage may have moved the good file in place of the damaged one, or while it was still being written.
     */
    static void addIntactAmongSetAside(PackSet packs) throws IOException {
        PackFiles files = packs.files();
        for (Path kept : DurableFiles.list(files.replica().resolve(PackFiles.DAMAGED))) {
            for (StoredPack damaged : packs.damaged()) {
                Path file = PackFiles.part(kept.resolve(damaged.name()), PackFiles.PACK);
                if (Checksums.of(DurableFiles.openIfThere(file)).isPresent()) {
                    Path doubtful = PackKind.INCOMING.newName(files.doubtful().resolve("pack"));
                    DurableFiles.move(file, PackFiles.part(doubtful, PackFiles.PACK));
                }
            }
        }
    }

    /** Blocks. Copies the retained objects into the store, and moves the doubtful packs to {@code holdfast-damaged}. */
    static void copyRetained(OpenReplica replica, Retention.Source source) throws IOException {
        ObjectStore store = replica.objects();
        PackFiles files = store.packs().files();
        List<Path> packs = PackFiles.in(files.doubtful().resolve("pack"));
        if (packs.isEmpty()) {
            return;
        }
        List<CheckedIndex> indexes = new ArrayList<>();
        forEach(packs, pack -> index(pack, store.resources()).ifPresent(indexes::add));
        try (ObjectDirectory doubtful = JGitSetup.objectDirectory(files.doubtful());
                ObjectReader own = store.unmeteredReader();
                ObjectReader doubtfulReader = new HashingReader(doubtful)) {
            ObjectIdSet inDoubtful = id -> indexes.stream().anyMatch(index -> index.contains(id));
            store.add(doubtfulReader, reached(roots(replica, source), own, doubtfulReader, inDoubtful));
        }
        for (Path pack : packs) {
            // An index in holdfast-damaged would tell later salvages that the replica once had these objects.
            Files.deleteIfExists(PackFiles.part(pack, PackFiles.INDEX));
            files.setAsideAsDamaged(pack);
        }
    }

    /** Indexes a pack anew. Returns empty if the pack has been damaged since it was found. */
    private static Optional<CheckedIndex> index(Path pack, PackResources resources) throws IOException {
        Path index = PackFiles.part(pack, PackFiles.INDEX);
        Files.deleteIfExists(index);
        try {
            Salvage.writeIndex(pack, resources);
            return CheckedIndex.read(index);
        } catch (CorruptObjectException damaged) {
            return Optional.empty();
        }
    }

    private static List<Sha> roots(OpenReplica replica, Retention.Source source) {
        List<Sha> roots = new ArrayList<>();
        source.forEachRef((name, sha) -> roots.add(sha));
        Retention retention = source.read(replica.stamp().version().generation());
        roots.addAll(retention.retained());
        roots.addAll(retention.expired());
        return roots;
    }

    /** Returns the objects of the doubtful packs that the roots reach, walking through those packs and the store together. */
    private static TypedObjectSet reached(List<Sha> roots, ObjectReader own, ObjectReader other, ObjectIdSet inDoubtful)
            throws IOException {
        TypedObjectSet needed = new TypedObjectSet();
        ObjectReader recording = new ObjectReader.Filter() {
            @Override
            protected ObjectReader delegate() {
                return own;
            }

            @Override
            public boolean has(AnyObjectId id) throws IOException {
                return !inDoubtful.contains(id) && own.has(id);
            }

            @Override
            public ObjectLoader open(AnyObjectId id, int type) throws IOException {
                if (!inDoubtful.contains(id)) {
                    return own.open(id, type);
                }
                ObjectLoader object = other.open(id, type);
                needed.add(id, object.getType());
                return object;
            }
        };
        IncompleteObjects walk = new IncompleteObjects(recording, id -> false, false);
        roots.forEach(root -> walk.isIncomplete(root.objectId()));
        return needed;
    }
}

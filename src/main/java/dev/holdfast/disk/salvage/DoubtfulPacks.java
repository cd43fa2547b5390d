package dev.holdfast.disk.salvage;

import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.HashingReader;
import dev.holdfast.disk.pack.IncompleteObjects;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.pack.PackScan;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.Retention;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.nio.channels.FileChannel;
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
 * Intact packs that were found in a replica under another pack's index, and so may be another repository's. They are never served.
 * What the repository's own refs, pins and ref log reach is its own in any case, so a {@link Salvage} copies that much out of them.
 */
public final class DoubtfulPacks {
    private DoubtfulPacks() {}

    /** Blocks. Copies what is retained into the store, and moves the packs to {@code holdfast-damaged}. */
    static void reclaim(OpenReplica replica, Retention.Source source) throws IOException {
        ObjectStore store = replica.objects();
        PackFiles files = store.packs().files();
        List<Path> packs = PackFiles.in(files.doubtful().resolve("pack"));
        if (packs.isEmpty()) {
            return;
        }
        List<CheckedIndex> indexes = new ArrayList<>();
        for (Path pack : packs) {
            index(pack, store.resources()).ifPresent(indexes::add);
        }
        ObjectDirectory doubtful = JGitSetup.objectDirectory(files.doubtful());
        try (ObjectReader own = store.unmeteredReader();
                ObjectReader other = new HashingReader(doubtful)) {
            ObjectIdSet offered = id -> indexes.stream().anyMatch(index -> index.contains(id));
            store.add(other, needed(roots(replica, source), own, other, offered));
        } finally {
            doubtful.close();
        }
        for (Path pack : packs) {
            // An index there would tell later salvages that the replica once had these objects.
            Files.deleteIfExists(PackFiles.part(pack, PackFiles.INDEX));
            files.setAsideAsDamaged(pack);
        }
    }

    /** Empty if the pack has been damaged since it was found. */
    private static Optional<CheckedIndex> index(Path pack, PackResources resources) throws IOException {
        Path index = PackFiles.part(pack, PackFiles.INDEX);
        Files.deleteIfExists(index);
        try (FileChannel file = FileChannel.open(PackFiles.part(pack, PackFiles.PACK))) {
            resources.disk().write(index, PackScan.of(file, new TypedObjectSet(), resources)::writeIndex);
            return CheckedIndex.read(index);
        } catch (CorruptObjectException damaged) {
            return Optional.empty();
        }
    }

    private static List<Sha> roots(OpenReplica replica, Retention.Source source) {
        List<Sha> roots = new ArrayList<>();
        source.forEachRef((name, sha) -> roots.add(sha));
        Retention besides = source.read(replica.stamp().version().generation());
        roots.addAll(besides.retained());
        roots.addAll(besides.expired());
        return roots;
    }

    /** The {@code offered} objects that the roots reach, through the store and the doubtful packs together. */
    private static TypedObjectSet needed(List<Sha> roots, ObjectReader own, ObjectReader other, ObjectIdSet offered)
            throws IOException {
        TypedObjectSet needed = new TypedObjectSet();
        IncompleteObjects walk = new IncompleteObjects(
                new ObjectReader.Filter() {
                    @Override
                    protected ObjectReader delegate() {
                        return own;
                    }

                    @Override
                    public boolean has(AnyObjectId id) throws IOException {
                        return !offered.contains(id) && own.has(id);
                    }

                    @Override
                    public ObjectLoader open(AnyObjectId id, int type) throws IOException {
                        if (!offered.contains(id)) {
                            return own.open(id, type);
                        }
                        ObjectLoader object = other.open(id, type);
                        needed.add(id, object.getType());
                        return object;
                    }
                },
                id -> false,
                false);
        roots.forEach(root -> walk.isIncomplete(root.objectId()));
        return needed;
    }
}

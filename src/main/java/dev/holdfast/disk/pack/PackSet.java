package dev.holdfast.disk.pack;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.replica.ReplicaReader;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;

/**
 * The packs of an open replica: those on its disk, and those that its {@link PackList} says should be there. Which objects
 * the replica has is answered from their checked indexes, without a lock. Thread-safe. Callers hold the replica's lock
 * for each change.
 */
public final class PackSet {
    /** How long a transfer or a job waits for a damaged index to be rebuilt. */
    private static final Duration LONG_PATIENCE = Duration.ofMinutes(30);

    private final StoredPack.Home home;
    private final PackFiles files;
    private final ObjectDirectory database;
    private volatile List<StoredPack> packs = List.of();

    public PackSet(Stamp stamp, Path replica, PackResources resources, Duration patience) throws IOException {
        this.files = new PackFiles(replica);
        this.database = JGitSetup.objectDirectory(replica.resolve("objects"));
        this.home = new StoredPack.Home(
                stamp.id(), files, new PackList(replica, stamp.origin()), resources, patience, database::close);
        Map<String, ObjectId> listed = home.list().read();
        this.packs = listed.keySet().stream()
                .map(name -> new StoredPack(home, files.directory().resolve(name), listed.get(name)))
                .toList();
        discover();
    }

    public PackFiles files() {
        return files;
    }

    /** JGit's view of the same files. It checks nothing, so it is read only through a {@link ReplicaReader}. */
    public ObjectDirectory database() {
        return database;
    }

    public List<StoredPack> all() {
        return packs;
    }

    /** The newest base. There are two while housekeeping replaces it, or if a crash interrupted that. */
    public Optional<StoredPack> base() {
        return packs.stream().filter(pack -> pack.kind() == PackKind.BASE).reduce((older, newer) -> newer);
    }

    public boolean holds(AnyObjectId id) throws IOException {
        for (StoredPack pack : packs) {
            if (lists(pack, id)) {
                return true;
            }
        }
        return false;
    }

    public static long countObjects(List<StoredPack> packs) throws IOException {
        long objects = 0;
        for (StoredPack pack : packs) {
            objects += pack.requireIndex().size();
        }
        return objects;
    }

    public static boolean lists(StoredPack pack, AnyObjectId id) throws IOException {
        Optional<CheckedIndex> index = pack.index();
        return index.isPresent() && index.get().contains(id);
    }

    /** Checks each index that has not been, and waits briefly for one that is being rebuilt. */
    public void loadIndexes() throws IOException {
        for (StoredPack pack : packs) {
            pack.index();
        }
    }

    /** As {@link #loadIndexes}, for long work. */
    public void awaitIndexes() throws IOException {
        for (StoredPack pack : packs) {
            pack.index(LONG_PATIENCE);
        }
    }

    /** Fails if a pack is known to be damaged or gone. The store may then not be closed, and nothing may be called absent. */
    public void requireWhole() throws IOException {
        loadIndexes();
        for (StoredPack pack : packs) {
            Optional<Damage> damage = pack.damage();
            if (damage.isPresent()) {
                throw damage.get();
            }
        }
    }

    /** Fails if a pack has no index, so that nobody can tell what it held. */
    public void requireIndexes() throws IOException {
        for (StoredPack pack : packs) {
            pack.requireIndex();
        }
    }

    /** As {@link #requireWhole}, after a new look at every index and at both ends of every pack. */
    public void requireWholeOnDisk() throws IOException {
        for (StoredPack pack : packs) {
            pack.recheck();
        }
        awaitIndexes();
        requireWhole();
    }

    /** Takes in the packs on disk that are not yet known: those that a crash kept off the list, or that an operator put there. */
    public void discover() throws IOException {
        for (Path pack : unknown()) {
            files.separateIfMismatched(pack);
        }
        Stream<StoredPack> found = unknown().stream().map(pack -> new StoredPack(home, pack, null));
        packs = Stream.concat(packs.stream(), found).toList();
    }

    private List<Path> unknown() throws IOException {
        Set<String> known = names(packs);
        return files.all().stream()
                .filter(pack -> !known.contains(pack.getFileName().toString()))
                .toList();
    }

    /** Moves in a pack whose files are synced. */
    public void install(Path pack) throws IOException {
        try {
            Path installed = files.install(pack);
            StoredPack added = new StoredPack(home, installed, home.list().add(installed));
            database.openPack(PackFiles.part(installed, PackFiles.PACK).toFile());
            packs = Stream.concat(packs.stream(), Stream.of(added)).toList();
        } catch (IOException e) {
            // A pack that is in place must be known, or a repack would prune what it depends on.
            discover();
            throw e;
        }
    }

    /** Takes packs out of the set. Until {@link #discardAside}, {@link #putBack} or a crash brings them back. */
    public Path moveAside(List<StoredPack> going) throws IOException {
        packs = without(going);
        synchronized (files) {
            Path aside = files.moveAside(going.stream().map(StoredPack::path).toList());
            going.forEach(pack -> pack.movedTo(aside.resolve("pack")));
            return aside;
        }
    }

    /** Gives the object directory, inside {@code work}, in which the packs now are. */
    public Path discardAside(List<StoredPack> going, ScratchDirectory work) throws IOException {
        writeList();
        synchronized (files) {
            Path discarded = files.discardAside(work);
            going.forEach(pack -> pack.movedTo(discarded.resolve("pack")));
            return discarded;
        }
    }

    public void putBack(List<StoredPack> going) throws IOException {

        packs = Stream.concat(going.stream(), without(going).stream()).toList();
        synchronized (files) {
            files.putBack();
            going.forEach(pack -> pack.movedTo(files.directory()));
        }
        writeList();
    }

    /** Moves a pack's files to {@code holdfast-damaged}. It stays in the set as a pack that is gone, until {@link #forgetDamaged}. */
    public void setAsideAsDamaged(StoredPack pack) throws IOException {
        writeList();
        synchronized (files) {
            files.setAsideAsDamaged(pack.path());
        }
        pack.noteSetAside();
        database.close();
    }

    /** Keeps the store from passing for whole. If no pack is known to be damaged, the list gets a line for one that is gone. */
    public void noteLoss() throws IOException {
        if (damaged().isEmpty()) {
            StoredPack unknown = new StoredPack(home, PackKind.INCOMING.newName(files.directory()), ObjectId.zeroId());
            unknown.damaged("is gone");
            packs = Stream.concat(packs.stream(), Stream.of(unknown)).toList();
        }
        writeList();
    }

    public List<StoredPack> damaged() {
        return packs.stream().filter(pack -> pack.damage().isPresent()).toList();
    }

    /** For when the other packs are known to be a closed store. */
    public void forgetDamaged() throws IOException {
        packs = without(damaged());
        writeList();
    }

    /** JGit notices changes by the directory's time, which may not have ticked. Starting afresh costs it every index. */
    public void tellJGit() {
        Set<String> open = database.getPacks().stream()
                .map(pack -> "pack-" + pack.getPackName())
                .collect(Collectors.toSet());
        if (!open.equals(names(packs))) {
            database.close();
            database.getPacks();
        }
    }

    private void writeList() throws IOException {
        Map<String, ObjectId> listed = new LinkedHashMap<>();
        for (StoredPack pack : packs) {
            // A damaged pack needs its line even if its checksum was never known.
            pack.checksum()
                    .or(() -> pack.damage().map(unused -> ObjectId.zeroId()))
                    .ifPresent(checksum -> listed.put(pack.name(), checksum));
        }
        home.list().replace(listed);
    }

    private List<StoredPack> without(List<StoredPack> going) {
        Set<StoredPack> gone = Set.copyOf(going);
        return packs.stream().filter(pack -> !gone.contains(pack)).toList();
    }

    private static Set<String> names(List<StoredPack> packs) {
        return packs.stream().map(StoredPack::name).collect(Collectors.toSet());
    }
}

package dev.holdfast.disk.pack;

import static org.apache.commons.io.function.IOConsumer.forEach;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.DamageNotes;
import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.Stamp;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.lib.AbbreviatedObjectId;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;

/**
 * The packs of an open replica: those on its disk, and those that its {@link PackList} says should be there. Their checked indexes answer
 * which objects the replica has, without a lock. Thread-safe, but callers hold the replica's lock for each change.
 */
public final class PackSet {
    private static final int MAX_ABBREVIATED = 256;

    /** How long a transfer or a job waits for a damaged index to be rebuilt. */
    private static final Duration LONG_PATIENCE = Duration.ofMinutes(30);

    private final StoredPack.Context context;
    private final PackFiles files;
    private final ObjectDirectory database;
    private final DamageNotes notes;
    private volatile List<StoredPack> packs = List.of();

    public PackSet(Stamp stamp, Path replica, PackResources resources, DamageNotes notes, Duration patience)
            throws IOException {
        this.notes = notes;
        this.files = new PackFiles(replica);
        this.database = JGitSetup.objectDirectory(replica.resolve("objects"));
        this.context = new StoredPack.Context(
                stamp.id(), files, new PackList(replica, stamp.origin()), resources, patience, this::indexRebuilt);
        Map<String, ObjectId> listed = context.list().read();
        this.packs = listed.keySet().stream()
                .map(name -> new StoredPack(context, files.directory().resolve(name), listed.get(name)))
                .toList();
        discover();
    }

    public PackFiles files() {
        return files;
    }

    /** JGit's view of the same files. JGit checks nothing, so read it only through a {@link HashingReader}. */
    public ObjectDirectory database() {
        return database;
    }

    public List<StoredPack> all() {
        return packs;
    }

    /** The newest base pack. There are two while housekeeping replaces the base, or if a crash interrupted housekeeping. */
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

    /** The first few objects whose IDs begin with these digits. Fails if damage may be hiding one. */
    public Set<ObjectId> abbreviatedAs(AbbreviatedObjectId digits) throws IOException {
        Set<ObjectId> found = new HashSet<>();
        for (StoredPack pack : packs) {
            pack.requireIndex().forJGit().resolve(found, digits, MAX_ABBREVIATED);
        }
        if (found.isEmpty()) {
            requireUndamaged();
        }
        return found;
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

    /** Loads and checks each index that is not loaded yet. Waits only briefly for an index that is being rebuilt. */
    public void loadIndexes() throws IOException {
        for (StoredPack pack : packs) {
            pack.index();
        }
    }

    /** Like {@link #loadIndexes}, but waits as long as a transfer or a job can afford. */
    public void awaitIndexes() throws IOException {
        forEach(packs, pack -> pack.index(LONG_PATIENCE));
    }

    /** Fails if a pack is known to be damaged or gone. Links may then dangle, and no object may be reported as absent. */
    public void requireUndamaged() throws IOException {
        loadIndexes();
        requireNoKnownDamage();
    }

    /** Like {@link #requireUndamaged}, but loads no index. */
    public void requireNoKnownDamage() {
        for (StoredPack pack : packs) {
            Optional<Damage> damage = pack.damage();
            if (damage.isPresent()) {
                throw damage.get();
            }
        }
    }

    /** Fails if a pack has no usable index, since nobody can then tell which objects the pack held. */
    public void requireIndexes() throws IOException {
        forEach(packs, StoredPack::requireIndex);
    }

    /** Like {@link #requireUndamaged}, but first checks every index file and both ends of every pack again. */
    public void requireUndamagedOnDisk() throws IOException {
        forEach(packs, StoredPack::recheck);
        awaitIndexes();
        requireUndamaged();
    }

    /** Adds the packs on disk that are not in the set: those that a crash kept off the list, or that an operator put there. */
    public void discover() throws IOException {
        forEach(undiscovered(), files::separateIfMismatched);
        append(undiscovered().stream().map(pack -> new StoredPack(context, pack, null)));
    }

    private void append(Stream<StoredPack> added) {
        packs = Stream.concat(packs.stream(), added).toList();
    }

    private List<Path> undiscovered() throws IOException {
        Set<String> known = names(packs);
        return files.all().stream()
                .filter(pack -> !known.contains(pack.getFileName().toString()))
                .toList();
    }

    /** Moves a pack whose files are synced into the replica, and adds it to the set. */
    public void install(Path pack) throws IOException {
        try {
            Path installed = files.install(pack);
            StoredPack added = new StoredPack(context, installed, context.list().add(installed));
            database.openPack(PackFiles.part(installed, PackFiles.PACK).toFile());
            append(Stream.of(added));
        } catch (IOException e) {
            // The pack may be in place already. If it stayed unknown, a repack would prune objects that it depends on.
            discover();
            throw e;
        }
    }

    /** Takes packs out of the set. Until {@link #discardAside} makes that final, {@link #putBack} or a crash brings them back. */
    public Path moveAside(List<StoredPack> leaving) throws IOException {
        packs = without(leaving);
        synchronized (files) {
            Path aside = files.moveAside(leaving.stream().map(StoredPack::path).toList());
            leaving.forEach(pack -> pack.movedTo(aside.resolve("pack")));
            return aside;
        }
    }

    /** Makes {@link #moveAside} final. Returns the object directory, inside {@code work}, that now holds the packs. */
    public Path discardAside(List<StoredPack> leaving, ScratchDirectory work) throws IOException {
        writeList();
        synchronized (files) {
            Path discarded = files.discardAside(work);
            leaving.forEach(pack -> pack.movedTo(discarded.resolve("pack")));
            return discarded;
        }
    }

    public void putBack(List<StoredPack> leaving) throws IOException {

        packs = Stream.concat(leaving.stream(), without(leaving).stream()).toList();
        synchronized (files) {
            files.putBack();
            leaving.forEach(pack -> pack.movedTo(files.directory()));
        }
        writeList();
    }

    /** Moves a pack's files to {@code holdfast-damaged}. The pack stays in the set, as damaged, until {@link #forgetDamaged}. */
    public void setAsideAsDamaged(StoredPack pack) throws IOException {
        writeList();
        synchronized (files) {
            files.setAsideAsDamaged(pack.path());
        }
        pack.noteSetAside();
        database.close();
    }

    /** Records durably that objects are lost. If no pack is known to be damaged, a pack that never existed is listed as gone. */
    public void noteLoss() throws IOException {
        if (damaged().isEmpty()) {
            StoredPack placeholder =
                    new StoredPack(context, PackKind.INCOMING.newName(files.directory()), ObjectId.zeroId());
            placeholder.damaged("is gone");
            append(Stream.of(placeholder));
        }
        writeList();
    }

    public List<StoredPack> damaged() {
        return packs.stream().filter(pack -> pack.damage().isPresent()).toList();
    }

    /** Drops the damaged packs from the set. Call this only when the other packs hold every object that they refer to. */
    public void forgetDamaged() throws IOException {
        packs = without(damaged());
        writeList();
    }

    /**
     * Makes JGit see the current packs. JGit alone relies on the directory's timestamp, which may not have changed. Reopening costs JGit
     * all its loaded indexes, so it happens only if JGit's list is wrong.
     */
    public void refreshJGit() {
        Set<String> open = database.getPacks().stream()
                .map(pack -> "pack-" + pack.getPackName())
                .collect(Collectors.toSet());
        if (!open.equals(names(packs))) {
            database.close();
            database.getPacks();
        }
    }

    /** Has the files of the relatives on this disk checked, since they may link a file that this replica found damaged. */
    public void noteDamagedFile() {
        notes.add(context.id());
    }

    private void indexRebuilt() {
        database.close();
        noteDamagedFile();
    }

    private void writeList() throws IOException {
        Map<String, ObjectId> listed = new LinkedHashMap<>();
        for (StoredPack pack : packs) {
            // A damaged pack needs its line even if its checksum was never known.
            pack.checksum()
                    .or(() -> pack.damage().map(unused -> ObjectId.zeroId()))
                    .ifPresent(checksum -> listed.put(pack.name(), checksum));
        }
        context.list().replace(listed);
    }

    private List<StoredPack> without(List<StoredPack> leaving) {
        Set<StoredPack> gone = Set.copyOf(leaving);
        return packs.stream().filter(pack -> !gone.contains(pack)).toList();
    }

    private static Set<String> names(List<StoredPack> packs) {
        return packs.stream().map(StoredPack::name).collect(Collectors.toSet());
    }
}

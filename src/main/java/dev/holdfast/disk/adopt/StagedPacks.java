package dev.holdfast.disk.adopt;

import static org.apache.commons.io.function.IOConsumer.forEach;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.NewPack;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.pack.TypedObjectSet.Link;
import dev.holdfast.model.RepositoryId;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.StreamSupport;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * The packs that an adopted repository is to have: those of its own that stay, and those that are linked or written for it. The new ones
 * are checked, and lie in a scratch directory until they are installed. Not thread-safe.
 */
final class StagedPacks {
    private final RepositoryId id;
    private final ObjectReader reader;
    private final FoundObjects own;
    private final PackCheck check;
    private final ScratchDirectory work;
    private final BaseIndexFiles baseIndexes;
    private final Map<Path, PackIndex> all;
    private final List<Path> added = new ArrayList<>();

    StagedPacks(
            RepositoryId id,
            ObjectReader reader,
            FoundObjects own,
            Map<Path, PackIndex> staying,
            PackCheck check,
            ScratchDirectory work) {
        this.id = id;
        this.reader = reader;
        this.own = own;
        this.check = check;
        this.work = work;
        this.baseIndexes = new BaseIndexFiles(reader, work, check.resources().disk());
        this.all = new HashMap<>(staying);
    }

    boolean holdAll(Iterable<ObjectId> objects) {
        return StreamSupport.stream(objects.spliterator(), false).allMatch(this::hold);
    }

    /** The given objects that no pack holds yet. */
    List<Link> lacking(TypedObjectSet objects) {
        return StreamSupport.stream(objects.spliterator(), false)
                .filter(object -> !hold(object))
                .toList();
    }

    /** Returns false if the pack cannot be linked, is damaged, has the name of another pack here, or would be a second base. */
    boolean link(LinkablePack source) throws IOException {
        Path directory = Files.createDirectories(work.directory().resolve("pack"));
        boolean nameTaken = own.hasPackNamed(source.name()) || all.containsKey(directory.resolve(source.name()));
        Optional<Path> pack =
                nameTaken || (source.isBase() && hasBase()) ? Optional.empty() : source.linkInto(directory, check);
        if (pack.isPresent()) {
            if (source.isBase()) {
                baseIndexes.linkOrWrite(source, pack.get());
            }
            add(pack.get());
        }
        return pack.isPresent();
    }

    /** Writes a pack of exactly these objects, unless there are none. */
    void write(PackKind kind, List<Link> objects) throws IOException {
        try (NewPack writer = NewPack.of(kind, reader, objects)) {
            checkAndAdd(writer.write(work, check.resources().disk()));
        }
    }

    /** Writes the {@code count} objects that a commit reaches beyond the {@code known} ones. A whole history becomes the base pack. */
    void writeHistory(ObjectId tip, boolean whole, ObjectIdSet known, int count) throws IOException {
        Optional<Path> pack = Optional.empty();
        try (Closeable reservation = check.resources().reserveForRepack(id, count)) {
            if (whole && !hasBase()) {
                pack = writeReaching(PackKind.BASE, tip, known);
            }
            if (pack.isPresent()) {
                baseIndexes.write(pack.get());
            } else {
                pack = writeReaching(PackKind.REST, tip, known);
            }
        }
        checkAndAdd(pack);
    }

    /** Moves the new packs into the repository. A half of a pack that a crash left there may have the same name, so it goes first. */
    void install(Path directory, SetAsideDirectory aside) throws IOException {
        DurableFiles.createDirectories(directory.resolve("objects/pack"));
        own.setAsideStrayPackFiles(aside);
        forEach(added, new PackFiles(directory)::install);
    }

    /** Moves the new base pack's commit graph, if there is one, into the repository. Its old graph must have been set aside. */
    void installCommitGraph(Path directory) throws IOException {
        baseIndexes.installGraph(directory);
    }

    private Optional<Path> writeReaching(PackKind kind, ObjectId tip, ObjectIdSet known) throws IOException {
        try (NewPack writer = NewPack.reaching(kind, reader, List.of(tip), known)) {
            return writer.write(work, check.resources().disk());
        }
    }

    private void checkAndAdd(Optional<Path> written) throws IOException {
        if (written.isPresent()) {
            check.requireOfWritten(written.get());
            add(written.get());
        }
    }

    private void add(Path pack) throws IOException {
        added.add(pack);
        all.put(pack, PackIndex.open(PackFiles.part(pack, PackFiles.INDEX).toFile()));
    }

    private boolean hold(AnyObjectId object) {
        return all.values().stream().anyMatch(index -> index.hasObject(object));
    }

    private boolean hasBase() {
        return all.keySet().stream().anyMatch(pack -> PackKind.of(pack) == PackKind.BASE);
    }
}

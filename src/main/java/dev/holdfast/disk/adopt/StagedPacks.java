package dev.holdfast.disk.adopt;

import static org.apache.commons.io.function.IOConsumer.forEach;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.graph.GraphWriter;
import dev.holdfast.disk.pack.NewPack;
import dev.holdfast.disk.pack.PackEntries;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.pack.TypedObjectSet.Link;
import dev.holdfast.disk.replica.Bitmaps;
import dev.holdfast.disk.replica.CommitGraphFile;
import dev.holdfast.disk.share.RelativePack;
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
import org.jspecify.annotations.Nullable;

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
    private final Disk disk;
    private final Map<Path, PackIndex> all;
    private final List<Path> added = new ArrayList<>();
    private @Nullable Path commitGraph;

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
        this.disk = check.resources().disk();
        this.all = new HashMap<>(staying);
    }

    long countLacking(Iterable<? extends AnyObjectId> objects) {
        return StreamSupport.stream(objects.spliterator(), false)
                .filter(object -> !hold(object))
                .count();
    }

    /** The given objects that no pack holds yet. */
    List<Link> lacking(TypedObjectSet objects) {
        return StreamSupport.stream(objects.spliterator(), false)
                .filter(object -> !hold(object))
                .toList();
    }

    /** Returns false if the pack cannot be linked, is damaged, has the name of another pack here, or would be a second base. */
    boolean link(LinkablePack pack) throws IOException {
        Path directory = Files.createDirectories(work.directory().resolve("pack"));
        boolean nameTaken = own.hasPackNamed(pack.name()) || all.containsKey(directory.resolve(pack.name()));
        if (nameTaken || (pack.isBase() && hasBase())) {
            return false;
        }
        Runnable onDamage = pack.source().onDamage();
        RelativePack.Linked linked =
                pack.files().link(pack.index(), work, onDamage).orElse(null);
        if (linked == null) {
            return false;
        }
        if (!check.passes(linked.pack())) {
            onDamage.run();
            return false;
        }
        // Nothing says that whoever wrote a lender's files synced them.
        DurableFiles.sync(PackFiles.part(linked.pack(), PackFiles.PACK));
        DurableFiles.sync(PackFiles.part(linked.pack(), PackFiles.INDEX));
        if (pack.isBase()) {
            commitGraph = linked.graph();
        }
        add(linked.pack());
        return true;
    }

    /** Writes a pack of exactly these objects, unless there are none. */
    void write(PackKind kind, List<Link> objects) throws IOException {
        try (NewPack writer = NewPack.of(kind, reader, objects)) {
            checkAndAdd(writer.write(work, disk));
        }
    }

    /**
     * Writes what is lacking of the {@code count} objects that a commit reaches beyond the {@code known} ones. With {@code asBase} it writes
     * them all as the base pack, unless there is one.
     */
    void writeHistory(ObjectId tip, boolean asBase, ObjectIdSet known, int count) throws IOException {
        Optional<Path> pack = Optional.empty();
        try (Closeable reservation = check.resources().reserveForRepack(id, count)) {
            if (asBase && !hasBase()) {
                pack = writeReaching(PackKind.BASE, tip, known, object -> false);
            }
            if (pack.isPresent()) {
                writeBitmapsAndGraph(pack.get());
            } else {
                pack = writeReaching(PackKind.REST, tip, known, this::hold);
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
        if (commitGraph != null) {
            DurableFiles.move(commitGraph, CommitGraphFile.in(directory));
        }
    }

    private void writeBitmapsAndGraph(Path base) throws IOException {
        try (PackEntries entries = PackEntries.ofNew(base)) {
            Bitmaps.write(entries, reader, PackFiles.part(base, PackFiles.BITMAP), disk);
            byte[] graph = GraphWriter.write(reader, entries.index().objectAt(0), Optional.empty());
            commitGraph = work.directory().resolve(CommitGraphFile.NAME);
            disk.write(commitGraph, out -> out.write(graph));
        }
    }

    private Optional<Path> writeReaching(PackKind kind, ObjectId tip, ObjectIdSet known, ObjectIdSet elsewhere)
            throws IOException {
        try (NewPack writer = NewPack.reaching(kind, reader, List.of(tip), known, elsewhere)) {
            return writer.write(work, disk);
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

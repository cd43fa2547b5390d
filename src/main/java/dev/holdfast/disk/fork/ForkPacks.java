package dev.holdfast.disk.fork;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.HardLinks;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.NewPack;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.PackList;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.CommitGraphFile;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.share.ReusedPack;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/** The packs of a fork whose directory is being built. Files are linked where that is possible, and otherwise copied. Not thread-safe. */
final class ForkPacks {
    private final ObjectStore parent;
    private final Path fork;
    private final PackList list;
    private final Disk disk;
    private long bytes;
    private boolean hasBase;

    ForkPacks(ObjectStore parent, Path fork, long origin, Disk disk) {
        this.parent = parent;
        this.fork = fork;
        this.list = new PackList(fork, origin);
        this.disk = disk;
    }

    long bytes() {
        return bytes;
    }

    boolean hasBase() {
        return hasBase;
    }

    /** Blocks. Carries out the plan. {@code work} lies on the fork's file system. */
    void add(ForkPlan plan, ScratchDirectory work) throws IOException {
        if (plan.base().isPresent()) {
            share(plan.base().get());
        }
        for (ReusedPack pack : plan.shared()) {
            if (pack instanceof ReusedPack.Kept parents) {
                share(parents.pack());
            } else if (pack instanceof ReusedPack.Linked siblings) {
                Path linked = siblings.files().pack();
                moveIn(linked, inFork(linked.getFileName().toString()));
            }
        }
        for (TypedObjectSet objects : plan.copied()) {
            copy(objects, work);
        }
    }

    private void share(StoredPack pack) throws IOException {
        Path to = inFork(pack.name());
        try {
            pack.linkOrCopy(PackFiles.PACK, PackFiles.part(to, PackFiles.PACK), disk);
            pack.linkOrCopy(PackFiles.INDEX, PackFiles.part(to, PackFiles.INDEX), disk);
        } catch (NoSuchFileException gone) {
            // The parent finds out which file it is, and rebuilds an index.
            parent.packs().requireUndamagedOnDisk();
            throw ForkBuilder.overtaken(parent);
        }
        if (!record(to).equals(pack.requireIndex().packChecksum())) {
            throw pack.damaged("does not end in the checksum that it had");
        }
        hasBase |= pack.kind() == PackKind.BASE;
        if (pack.hasBitmaps() && !parent.history().needRebuilding()) {
            shareHistoryIndexes(pack, to);
        }
    }

    /** These files are optional. If one is gone or damaged, the fork builds its own when it first needs it. */
    private void shareHistoryIndexes(StoredPack pack, Path to) throws IOException {
        Path graph = CommitGraphFile.in(fork);
        try {
            pack.linkOrCopy(PackFiles.BITMAP, PackFiles.part(to, PackFiles.BITMAP), disk);
            if (pack.kind() == PackKind.BASE) {
                linkOrCopy(parent.history().graphPath(), graph);
            }
        } catch (NoSuchFileException | CorruptObjectException unusable) {
            Files.deleteIfExists(PackFiles.part(to, PackFiles.BITMAP));
            Files.deleteIfExists(graph);
        }
        // A new base is installed before its graph. So the graph was this base's, unless there is another base by now.
        if (pack.kind() == PackKind.BASE && !parent.packs().base().equals(Optional.of(pack))) {
            throw ForkBuilder.overtaken(parent);
        }
    }

    /** The pack is written quickly, as an incoming one is. It is named as a rest pack, which relatives may link. */
    private void copy(TypedObjectSet objects, ScratchDirectory work) throws IOException {
        try (ObjectReader reader = parent.reader();
                NewPack pack = NewPack.of(PackKind.INCOMING, reader, objects)) {
            Path written = pack.write(work, disk).orElseThrow();
            NewPack.requireHolds(written, objects);
            moveIn(written, PackKind.REST.newName(PackFiles.directoryIn(fork)));
        }
    }

    private void moveIn(Path pack, Path to) throws IOException {
        PackFiles.rename(pack, to);
        record(to);
    }

    private void linkOrCopy(Path file, Path to) throws IOException {
        if (!HardLinks.link(file, to)) {
            HardLinks.copy(FileChannel.open(file), to, disk);
        }
    }

    /** Lists and counts a pack that is in place, and returns the checksum that it ends in. */
    private ObjectId record(Path pack) throws IOException {
        bytes += Files.size(PackFiles.part(pack, PackFiles.PACK));
        return list.add(pack);
    }

    private Path inFork(String packName) {
        return PackFiles.directoryIn(fork).resolve(packName);
    }
}

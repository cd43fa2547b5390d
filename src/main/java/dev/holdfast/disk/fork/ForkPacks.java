package dev.holdfast.disk.fork;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.HardLinks;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.NewPack;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.PackList;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.replica.CommitGraphFile;
import dev.holdfast.disk.replica.ObjectStore;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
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

    /** Blocks. Carries out the plan that was made for these tips. */
    void add(ForkPlan plan, Set<ObjectId> tips) throws IOException {
        for (StoredPack pack : plan.shared()) {
            share(pack);
        }
        if (!plan.remainder().isEmpty()) {
            addRemainder(plan, tips);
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

    /** The pack is written in the parent's scratch directory, the only place from which the parent can safely install it. */
    private void addRemainder(ForkPlan plan, Set<ObjectId> tips) throws IOException {
        try (ScratchDirectory work = parent.packs().files().scratch();
                ObjectReader reader = parent.reader();
                NewPack pack = NewPack.of(PackKind.INCOMING, reader, plan.remainder())) {
            Path written = pack.write(work, disk).orElseThrow();
            NewPack.requireHolds(written, plan.remainder());
            Path to = inFork(written.getFileName().toString());
            Path file = PackFiles.part(written, PackFiles.PACK);
            linkOrCopy(file, PackFiles.part(to, PackFiles.PACK));
            linkOrCopy(PackFiles.part(written, PackFiles.INDEX), PackFiles.part(to, PackFiles.INDEX));
            record(to);
            if (HardLinks.isShared(file) && plan.isWorthSharing(Files.size(file))) {
                installInParent(written, List.copyOf(tips));
            }
        }
    }

    /** The tips reach all that the pack refers to. So the parent's store stays closed if it still has them. */
    private void installInParent(Path pack, List<ObjectId> tips) throws IOException {
        parent.runLocked(() -> {
            if (parent.keepIfAllStored(tips)) {
                parent.install(pack, List.of());
                parent.resources().noteChanged(parent.id());
            }
        });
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
        return fork.resolve("objects/pack").resolve(packName);
    }
}

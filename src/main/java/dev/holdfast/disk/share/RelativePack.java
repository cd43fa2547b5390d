package dev.holdfast.disk.share;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.HardLinks;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.replica.CommitGraphFile;
import dev.holdfast.disk.replica.ObjectStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** A pack in a relative's directory. The relative may replace or remove its files at any moment. Every method may block. */
public final class RelativePack {
    private final Path replica;
    private final Path pack;

    /** A checked pack in a scratch directory, ready to be installed. The graph exists only for a base pack. */
    public record Linked(Path pack, Path graph) {}

    private RelativePack(Path replica, Path pack) {
        this.replica = replica;
        this.pack = pack;
    }

    public static List<RelativePack> in(Path replica) throws IOException {
        return PackFiles.in(PackFiles.directoryIn(replica)).stream()
                .map(pack -> new RelativePack(replica, pack))
                .toList();
    }

    public String name() {
        return pack.getFileName().toString();
    }

    public PackKind kind() {
        return PackKind.of(pack);
    }

    public Path packFile() {
        return file(SharedPart.PACK);
    }

    /** Empty if the index is damaged or gone. */
    public Optional<CheckedIndex> index() throws IOException {
        return CheckedIndex.read(file(SharedPart.INDEX));
    }

    /**
     * Links the pack's files into a scratch directory of the store, and checks every byte of them. Returns empty if one cannot be linked,
     * is damaged, or does not belong to the index.
     */
    public Optional<Linked> link(CheckedIndex index, ObjectStore store, ScratchDirectory work) throws IOException {
        return link(index, work, store.packs()::noteDamagedFile);
    }

    /** The same for a repository that is no replica yet. {@code onDamage} is run if a file fails its check. */
    public Optional<Linked> link(CheckedIndex index, ScratchDirectory work, Runnable onDamage) throws IOException {
        Path linked = work.directory().resolve("pack").resolve(name());
        for (SharedPart part : SharedPart.of(kind())) {
            Path link = PackFiles.part(linked, part.extension());
            if (!tryLink(file(part), link)) {
                return Optional.empty();
            }
            if (!part.isGood(DurableFiles.openIfThere(link), index.packChecksum(), () -> index)) {
                onDamage.run();
                return Optional.empty();
            }
        }
        return Optional.of(new Linked(linked, PackFiles.part(linked, SharedPart.GRAPH.extension())));
    }

    Path file(SharedPart part) {
        return part == SharedPart.GRAPH ? CommitGraphFile.in(replica) : PackFiles.part(pack, part.extension());
    }

    /** Gives a relative's file a second name, in place of any earlier attempt's. Returns false if it is gone or cannot be linked. */
    static boolean tryLink(Path file, Path link) throws IOException {
        Files.deleteIfExists(link);
        try {
            return HardLinks.link(file, link);
        } catch (NoSuchFileException removedMeanwhile) {
            return false;
        }
    }
}

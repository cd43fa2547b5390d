package dev.holdfast.disk.pack;

import static org.apache.commons.io.function.IOConsumer.forEach;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.ScratchDirectory;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.UUID;

/**
 * The pack files of one replica, and the crash-safe moves that add and remove them. A pack is identified by its path without an extension,
 * and its files are its <i>parts</i>. Callers hold the replica's lock for each move.
 */
public final class PackFiles {
    public static final String PACK = ".pack";
    public static final String INDEX = ".idx";
    public static final String BITMAP = ".bitmap";
    /** Marks the pack of unreachable objects that are in their grace period. */
    static final String KEEP = ".keep";
    /** The directory, inside the replica, where damaged packs are kept. */
    public static final String DAMAGED = "holdfast-damaged";

    /** The order in which parts move. The index moves last, because it makes the pack visible to readers. */
    private static final List<String> PARTS = List.of(PACK, BITMAP, ".rev", KEEP, ".mtimes", ".promisor", INDEX);

    private final Path replica;
    private final Path packs;
    private final Path aside;
    private final Path scratch;

    /** Opens a replica's pack files, and finishes or undoes any move that a crash interrupted. */
    public PackFiles(Path replica) throws IOException {
        this.replica = replica;
        this.packs = directoryIn(replica);
        this.aside = replica.resolve("holdfast-aside");
        this.scratch = replica.resolve("holdfast-tmp");
        putBack();
        finishInstalling(scratch);
        for (Path work : DurableFiles.list(scratch)) {
            if (Files.isDirectory(work)) {
                finishInstalling(work);
                finishInstalling(work.resolve("pack"));
            }
            DurableFiles.deleteTree(work);
        }
    }

    /** The path of a pack that is being received. Closing deletes the files, unless they were {@linkplain #install installed}. */
    public record TemporaryPack(Path pack) implements Closeable {
        @Override
        public void close() throws IOException {
            Files.deleteIfExists(part(pack, PACK));
            Files.deleteIfExists(part(pack, INDEX));
        }
    }

    public static Path part(Path pack, String extension) {
        return pack.resolveSibling(pack.getFileName() + extension);
    }

    /** Where a replica keeps its packs. */
    public static Path directoryIn(Path replica) {
        return replica.resolve("objects/pack");
    }

    /** The packs in a directory, including those that lack their pack file or their index. */
    public static List<Path> in(Path directory) throws IOException {
        return DurableFiles.list(directory).stream()
                .map(file -> file.getFileName().toString())
                .filter(name -> name.startsWith("pack-") && (name.endsWith(PACK) || name.endsWith(INDEX)))
                .map(name -> directory.resolve(name.substring(0, name.lastIndexOf('.'))))
                .distinct()
                .toList();
    }

    Path directory() {
        return packs;
    }

    public Path replica() {
        return replica;
    }

    /** The object directory for packs that may belong to another repository. See {@link #separateIfMismatched}. */
    public Path doubtful() {
        return replica.resolve("holdfast-doubtful");
    }

    List<Path> all() throws IOException {
        return in(packs);
    }

    /** Creates a temporary object directory. A pack can be {@linkplain #install installed} from it, or from its {@code pack} directory. */
    public ScratchDirectory scratch() throws IOException {
        requireDirectory();
        ScratchDirectory work = ScratchDirectory.below(scratch);
        Files.createDirectory(work.directory().resolve("pack"));
        return work;
    }

    /** Names a pack to be received. It gets no directory of its own, which would cost a small push more than all its checks. */
    public TemporaryPack arrival() throws IOException {
        requireDirectory();
        DurableFiles.createDirectories(scratch);
        return new TemporaryPack(PackKind.INCOMING.newName(scratch));
    }

    /** Moves a pack whose files are synced into the replica, and syncs the directory. */
    public Path install(Path pack) throws IOException {
        Path installed = packs.resolve(pack.getFileName());
        rename(pack, installed);
        DurableFiles.sync(packs);
        return installed;
    }

    /** Moves packs to a separate object directory, and returns that. Until {@link #discardAside}, a restart puts them back. */
    Path moveAside(Collection<Path> leaving) throws IOException {
        DurableFiles.createDirectories(aside.resolve("pack"));
        forEach(leaving, pack -> rename(pack, aside.resolve("pack").resolve(pack.getFileName())));
        return aside;
    }

    public void putBack() throws IOException {
        if (Files.exists(aside)) {
            forEach(in(aside.resolve("pack")), this::install);
            DurableFiles.deleteTree(aside);
        }
    }

    /**
     * Makes {@link #moveAside} final by moving its directory into {@code work}, and returns the new path. A single rename decides, so a
     * crash never puts back some packs without the packs that they depend on.
     */
    Path discardAside(ScratchDirectory work) throws IOException {
        Path discarded = work.directory().resolve("discarded");
        DurableFiles.sync(packs);
        Files.move(aside, discarded, StandardCopyOption.ATOMIC_MOVE);
        DurableFiles.sync(replica);
        return discarded;
    }

    /**
     * Moves a pack file to the {@linkplain #doubtful doubtful} directory if the file and its index are both intact but do not belong
     * together. For a pack that is not in the {@link PackList}, nothing shows which of the two is foreign. So the pack that the index
     * describes counts as gone, and salvage takes from the doubtful pack only what refs and pins need.
     */
    void separateIfMismatched(Path pack) throws IOException {
        Path index = part(pack, INDEX);
        if (!Files.exists(index) || !Files.exists(part(pack, PACK))) {
            return;
        }
        try (FileChannel packFile = FileChannel.open(part(pack, PACK));
                FileChannel indexFile = FileChannel.open(index)) {
            if (!Checksums.packChecksumIn(indexFile).equals(Checksums.trailer(packFile))
                    && Checksums.intact(indexFile)
                    && Checksums.intact(packFile)) {
                Path separated = PackKind.INCOMING.newName(doubtful().resolve("pack"));
                DurableFiles.move(part(pack, PACK), part(separated, PACK));
            }
        }
    }

    /** Each pack goes to a new directory, because a pack that an operator puts back may be damaged and set aside again. */
    public void setAsideAsDamaged(Path pack) throws IOException {
        Path kept = replica.resolve(DAMAGED)
                .resolve(UUID.randomUUID().toString().substring(0, 8))
                .resolve(pack.getFileName());
        for (String extension : PARTS) {
            if (Files.exists(part(pack, extension))) {
                DurableFiles.move(part(pack, extension), part(kept, extension));
            }
        }
        DurableFiles.sync(packs);
    }

    /** The intact indexes of the packs that were set aside as damaged. They show which objects the replica once had. */
    public List<CheckedIndex> damagedIndexes() throws IOException {
        List<CheckedIndex> indexes = new ArrayList<>();
        for (Path kept : DurableFiles.list(replica.resolve(DAMAGED))) {
            forEach(in(kept), pack -> CheckedIndex.read(part(pack, INDEX)).ifPresent(indexes::add));
        }
        return indexes;
    }

    /** Moves all parts of a pack, without syncing. */
    public static void rename(Path from, Path to) throws IOException {
        for (String extension : PARTS) {
            if (Files.exists(part(from, extension))) {
                Files.move(part(from, extension), part(to, extension), StandardCopyOption.ATOMIC_MOVE);
            }
        }
    }

    private void requireDirectory() throws NoSuchFileException {
        if (!Files.isDirectory(packs)) {
            throw new NoSuchFileException(packs.toString());
        }
    }

    /** Installs each pack in the directory of which a crash left some part already installed. */
    private void finishInstalling(Path directory) throws IOException {
        for (Path pack : in(directory)) {
            if (PARTS.stream().anyMatch(part -> Files.exists(part(packs.resolve(pack.getFileName()), part)))) {
                install(pack);
            }
        }
    }
}

package dev.holdfast.disk.replica;

import dev.holdfast.disk.DamagedCopies;
import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.pack.PackList;
import dev.holdfast.disk.refs.InitialRefs;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Version;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.apache.commons.io.function.IOFunction;
import org.eclipse.jgit.lib.Constants;
import org.jboss.logging.Logger;

/** Creates replicas' directories. Each is built elsewhere and renamed into place, so a crash leaves all of it or nothing. */
@Singleton
public class ReplicaFactory {
    private static final Logger LOG = Logger.getLogger(ReplicaFactory.class);
    private static final String CONFIG = """
            [core]
            \trepositoryformatversion = 1
            \tbare = true
            \tlogallrefupdates = false
            [extensions]
            \trefStorage = reftable
            [gc]
            \tauto = 0
            """;

    private static final String REPLACED = "holdfast-replaced";

    private final Disk disk;
    private final ReplicaCache replicas;

    ReplicaFactory(Disk disk, ReplicaCache replicas) {
        this.disk = disk;
        this.replicas = replicas;
    }

    /** What to do with a directory that already lies at the new replica's path. */
    public enum IfDirectoryExists {
        /** Keep the old directory, and drop the new one. */
        STAYS,
        /** Move the old directory beside the new one, where the crawler reports it. */
        SET_ASIDE,
        /** If its stamp is this repository's, keep the old directory inside the new one until that is verified. Otherwise set it aside. */
        OBSOLETE
    }

    /** Blocks. Creates an empty replica at generation 0, unless a directory already lies at its path. */
    public void createEmpty(ReplicaTarget target) {
        IOFunction<Path, Boolean> writeHead = directory -> {
            InitialRefs.write(directory, List.of(), target.defaultBranch());
            return true;
        };
        build(target, emptyStamp(target), writeHead, built -> moveIn(built, target, IfDirectoryExists.STAYS));
    }

    /** Blocks. Creates a replica from a {@link PackCopy}, with its refs still to be written. */
    public void createFrom(ReplicaTarget target, InputStream packs, IfDirectoryExists occupant) {
        IOFunction<Path, Boolean> receive = directory -> {
            PackCopy.receive(packs, directory, new PackList(directory, target.origin()), disk);
            return true;
        };
        build(target, emptyStamp(target).withoutRefs(), receive, built -> moveIn(built, target, occupant));
    }

    /**
     * Blocks. Creates a replica with the given stamp, and fails if a directory already lies at its path.
     *
     * @param fill adds synced packs and refs to the directory before that is moved into place. Its result is returned
     */
    public <T> T createWith(ReplicaTarget target, Stamp stamp, IOFunction<Path, T> fill) {
        return build(target, stamp, fill, built -> {
            if (!moveIn(built, target, IfDirectoryExists.STAYS)) {
                throw new IOException("a directory already lies at its path");
            }
            return true;
        });
    }

    /** Blocks. Deletes the old directories that are kept inside a replica. Call this only once the replica has been verified. */
    public static void deleteReplaced(OpenReplica replica) throws IOException {
        DurableFiles.deleteTree(replica.directory().resolve(REPLACED));
    }

    private static Stamp emptyStamp(ReplicaTarget target) {
        return new Stamp(target.id(), target.origin(), new Version(0, target.origin()), Stamp.Refs.SYNCED, 0, false);
    }

    private <T> T build(ReplicaTarget target, Stamp stamp, IOFunction<Path, T> fill, IOFunction<Path, Boolean> moveIn) {
        disk.requireRoom();
        try (ScratchDirectory work = disk.scratch()) {
            Path built = work.directory().resolve("new");
            T result = layOut(built, stamp, fill);
            replicas.whileClosed(target.id(), target.replicaPath(), () -> moveIn.apply(built));
            return result;
        } catch (IOException e) {
            throw disk.explain(target.id(), e);
        }
    }

    private static <T> T layOut(Path directory, Stamp stamp, IOFunction<Path, T> fill) throws IOException {
        for (String below : List.of("objects/pack", "objects/info", "refs", Constants.REFTABLE)) {
            Files.createDirectories(directory.resolve(below));
        }
        // The two stub files keep a Git that does not know reftable from using the repository.
        Files.writeString(directory.resolve("refs/heads"), "This repository uses the reftable format.\n");
        Files.writeString(directory.resolve("HEAD"), "ref: refs/heads/.invalid\n");
        Files.writeString(directory.resolve("config"), CONFIG);
        Files.write(directory.resolve(Stamp.FILE), stamp.bytes());
        T result = fill.apply(directory);
        for (String written : List.of("HEAD", "config", Stamp.FILE, "objects/pack", "objects/info", "objects", "")) {
            DurableFiles.sync(directory.resolve(written));
        }
        return result;
    }

    private boolean moveIn(Path built, ReplicaTarget target, IfDirectoryExists occupant) throws IOException {
        Path directory = disk.directory(target.replicaPath());
        if (DurableFiles.list(directory).isEmpty()) {
            DurableFiles.move(built, directory);
            return true;
        }
        if (occupant == IfDirectoryExists.STAYS) {
            return false;
        }
        boolean obsolete = occupant == IfDirectoryExists.OBSOLETE
                && Stamp.read(directory)
                        .filter(stamp -> stamp.belongsTo(target.id(), target.origin()))
                        .isPresent();
        Path away = DamagedCopies.newPath(directory);
        Files.move(directory, away, StandardCopyOption.ATOMIC_MOVE);
        DurableFiles.move(built, directory);
        if (obsolete) {
            DurableFiles.move(away, directory.resolve(REPLACED).resolve(away.getFileName()));
        } else {
            LOG.warnf(
                    "The damaged directory of repository %s may hold what no other replica has, and was kept as %s",
                    target.id(), away);
        }
        return true;
    }
}

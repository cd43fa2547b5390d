package dev.holdfast.disk.replica;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.pack.PackList;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Version;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.UUID;
import org.eclipse.jgit.lib.Constants;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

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
        build(target, null, IfDirectoryExists.STAYS);
    }

    /** Blocks. Creates a replica from a {@link PackCopy}, with its refs still to be written. */
    public void createFrom(ReplicaTarget target, InputStream packs, IfDirectoryExists occupant) {
        build(target, packs, occupant);
    }

    /** Blocks. Deletes the old directories that are kept inside a replica. Call this only once the replica has been verified. */
    public static void deleteReplaced(OpenReplica replica) throws IOException {
        DurableFiles.deleteTree(replica.directory().resolve(REPLACED));
    }

    private void build(ReplicaTarget target, @Nullable InputStream packs, IfDirectoryExists occupant) {
        disk.requireRoom();
        Version first = new Version(0, target.origin());
        Stamp empty = new Stamp(target.id(), target.origin(), first, Stamp.Refs.SYNCED, 0, false);
        try (ScratchDirectory work = disk.scratch()) {
            Path built = work.directory().resolve("new");
            layOut(built, packs == null ? empty : empty.withoutRefs(), packs);
            replicas.whileClosed(target.id(), target.replicaPath(), () -> moveIn(built, target, occupant));
        } catch (IOException e) {
            throw disk.explain(target.id(), e);
        }
    }

    private void layOut(Path directory, Stamp stamp, @Nullable InputStream packs) throws IOException {
        for (String below : List.of("objects/pack", "objects/info", "refs", Constants.REFTABLE)) {
            Files.createDirectories(directory.resolve(below));
        }
        // The two stub files keep a Git that does not know reftable from using the repository.
        Files.writeString(directory.resolve("refs/heads"), "This repository uses the reftable format.\n");
        Files.writeString(directory.resolve("HEAD"), "ref: refs/heads/.invalid\n");
        Files.writeString(directory.resolve("config"), CONFIG);
        Files.write(directory.resolve(Stamp.FILE), stamp.bytes());
        if (packs != null) {
            PackCopy.receive(packs, directory, new PackList(directory, stamp.origin()), disk);
        }
        for (String written : List.of("HEAD", "config", Stamp.FILE, "objects/pack", "objects/info", "objects", "")) {
            DurableFiles.sync(directory.resolve(written));
        }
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
        Path away = directory.resolveSibling(directory.getFileName() + ".damaged-" + UUID.randomUUID());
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

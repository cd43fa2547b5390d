package dev.holdfast.feature.adoption;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.failIf;

import dev.holdfast.disk.DamagedCopies;
import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.Stamp;
import dev.holdfast.feature.adoption.UntrackedDirectories.Untracked;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.ExpectedDirectories;
import dev.holdfast.store.jobs.Job;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.nio.file.Files;
import java.util.List;
import java.util.Objects;

/**
 * Keeps an {@link AdoptionJob} from making new repositories out of the directories that Holdfast itself left on this node's disk.
 *
 * <p>Adoption stamps a directory before it registers the repository, so a crash between the two leaves what looks like a former replica.
 * To tell them apart, this check records each directory that it lets pass without a stamp.
 */
@Singleton
class LeftoverCheck {
    private static final String OWN_REPLICAS = "@holdfast/";
    private static final long GENERATION_WHEN_ADOPTED = 1;

    private final Database database;
    private final ExpectedDirectories directories;
    private final AdoptionAttemptsTable attempts;
    private final DiskWorkers workers;
    private final Disk disk;
    private final String self;

    LeftoverCheck(
            Database database,
            ExpectedDirectories directories,
            AdoptionAttemptsTable attempts,
            DiskWorkers workers,
            Disk disk,
            Membership membership) {
        this.database = database;
        this.directories = directories;
        this.attempts = attempts;
        this.workers = workers;
        this.disk = disk;
        this.self = membership.self();
    }

    /** Fails with the reason if the job must leave the directory alone. */
    Uni<Void> admit(Job job, Untracked directory) {
        String path = directory.replicaPath();
        return failIf(
                        DamagedCopies.isOne(path),
                        () -> refused("is a damaged replica that Holdfast set aside. Delete it, or adopt it by itself"))
                .chain(() -> requireNoTombstone(path))
                .chain(() -> workers.call(() -> wasReplica(path)))
                .chain(former -> former ? admitFormerReplica(job, directory) : attempts.begin(job, path));
    }

    private Uni<Void> requireNoTombstone(String path) {
        return directories
                .tombstonesAt(database, self, List.of(path))
                .chain(found -> failIf(
                        !found.isEmpty(),
                        () -> refused("belongs to repository " + found.get(0).id()
                                + ", which was deleted, has given this copy up, or is still being made")));
    }

    /** A stamp that cannot be read counts too, and so does a replica's place whose stamp is gone. */
    private boolean wasReplica(String path) {
        return path.startsWith(OWN_REPLICAS)
                || Files.exists(disk.directory(path).resolve(Stamp.FILE));
    }

    private Uni<Void> admitFormerReplica(Job job, Untracked directory) {
        if (BulkAdoption.of(job).formerReplicas()) {
            return done();
        }
        boolean neverWritten = Objects.equals(directory.generation(), GENERATION_WHEN_ADOPTED);
        return attempts.begun(directory.replicaPath())
                .chain(begun -> failIf(
                        !(begun && neverWritten),
                        () -> refused("is a former replica. To adopt those too, as after a lost database,"
                                + " set former_replicas to true")));
    }

    private static Problem refused(String complaint) {
        return Input.invalid("replica_path", complaint);
    }
}

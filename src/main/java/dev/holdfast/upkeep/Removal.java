package dev.holdfast.upkeep;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Placement;
import dev.holdfast.catalog.Tombstones;
import dev.holdfast.catalog.Tombstones.Tombstone;
import dev.holdfast.db.Database;
import dev.holdfast.jobs.Job;
import dev.holdfast.jobs.JobHandler;
import dev.holdfast.jobs.JobKey;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.nodes.Membership;
import dev.holdfast.problem.Cause;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import dev.holdfast.reflog.Generations;
import dev.holdfast.reflog.Generations.Standing;
import dev.holdfast.replicas.Gathering;
import dev.holdfast.replicas.Readying;
import dev.holdfast.storage.Disk;
import dev.holdfast.storage.DurableFiles;
import dev.holdfast.storage.OpenReplicas;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Scratch;
import dev.holdfast.storage.Stamp;
import dev.holdfast.storage.Storages;
import dev.holdfast.storage.Workers;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jboss.logging.Logger;

/**
 * The job by which a node removes a directory that a tombstone proves obsolete. One that it does not prove so, or that holds a
 * version which the database never issued, is left alone. A tombstone may be old, and its directory the last copy by now, so
 * while the repository exists the job waits until a current replica answers.
 */
@Singleton
class Removal implements JobHandler {
    private static final Logger LOG = Logger.getLogger(Removal.class);

    private final Database database;
    private final Tombstones tombstones;
    private final Catalog catalog;
    private final Generations generations;
    private final Storages storages;
    private final Jobs jobs;
    private final OpenReplicas replicas;
    private final Workers workers;
    private final Disk disk;
    private final String self;

    Removal(
            Database database,
            Tombstones tombstones,
            Catalog catalog,
            Generations generations,
            Storages storages,
            Jobs jobs,
            OpenReplicas replicas,
            Workers workers,
            Disk disk,
            Membership membership) {
        this.database = database;
        this.tombstones = tombstones;
        this.catalog = catalog;
        this.generations = generations;
        this.storages = storages;
        this.jobs = jobs;
        this.replicas = replicas;
        this.workers = workers;
        this.disk = disk;
        this.self = membership.self();
    }

    @Override
    public String kind() {
        return Tombstones.REMOVAL;
    }

    @Override
    public int concurrency() {
        return 4;
    }

    @Override
    public Uni<Void> run(Job job) {
        RepositoryId id = new RepositoryId(job.repositoryId());
        return tombstones.find(database, id, self).chain(found -> {
            if (found.isEmpty()) {
                return Uni.createFrom().voidItem();
            }
            Tombstone tombstone = found.get();
            return tombstone.left().compareTo(Duration.ZERO) > 0
                    ? jobs.cover(database, new JobKey(kind(), id.value(), self), tombstone.left())
                    : obsolete(tombstone)
                            .chain(stamp -> workers.transfer(() -> remove(tombstone, stamp)))
                            .chain(() -> tombstones.confirm(database, id, self));
        });
    }

    /** The directory's stamp, if it may go. */
    private Uni<Optional<Stamp>> obsolete(Tombstone tombstone) {
        return workers.call(() ->
                        Stamp.read(disk.directory(tombstone.replicaPath())).filter(tombstone::proves))
                .chain(proven -> proven.isEmpty()
                        ? Uni.createFrom().item(proven)
                        : generations
                                .standing(database, tombstone.id(), proven.get().version())
                                .map(standing -> proven.filter(stamp -> standing != Standing.NEVER_ISSUED)))
                .call(stamp -> stamp.isEmpty()
                        ? Uni.createFrom().voidItem()
                        : catalog.placement(tombstone.id())
                                .chain(this::requireAnotherCopy)
                                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                                .recoverWithNull());
    }

    /** One is enough. To wait for more would keep this node from taking the place of one that is lost. */
    private Uni<Void> requireAnotherCopy(Placement placement) {
        Readying.Ready ready = new Readying.Ready(placement.target());
        return Gathering.ask(
                        placement.nodes(replica ->
                                placement.isCurrent(replica) && !replica.node().equals(self)),
                        node -> storages.of(node).call(ready))
                .until(tally -> !tally.answers().isEmpty())
                .chain(tally -> tally.answers().isEmpty()
                        ? Cause.UNAVAILABLE
                                .because("No current replica of repository " + placement.id() + " answers, so the node "
                                        + self + " keeps its old copy.")
                                .uni()
                        : Uni.createFrom().voidItem());
    }

    /** One rename takes it out of its place, so a crash leaves no half of a repository. */
    private boolean remove(Tombstone tombstone, Optional<Stamp> obsolete) {
        Path directory = disk.directory(tombstone.replicaPath());
        try (Scratch bin = disk.scratch()) {
            return replicas.whileClosed(tombstone.id(), tombstone.replicaPath(), () -> {
                boolean proven = obsolete.isPresent()
                        && Stamp.read(directory)
                                .filter(tombstone::proves)
                                .map(Stamp::version)
                                .equals(obsolete.map(Stamp::version));
                if (proven) {
                    DurableFiles.move(directory, bin.directory().resolve("removed"));
                } else if (Files.exists(directory)) {
                    LOG.warnf(
                            "%s is not what repository %s left behind, so it stays",
                            tombstone.replicaPath(), tombstone.id());
                }
                return proven;
            });
        } catch (IOException e) {
            throw disk.explain(tombstone.id(), e);
        }
    }
}

package dev.holdfast.feature.recovery;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.replication.DamageReports;
import dev.holdfast.replication.ReplicaJobs;
import dev.holdfast.replication.StampRepair;
import dev.holdfast.store.catalog.ExpectedDirectories;
import dev.holdfast.store.catalog.ExpectedDirectories.Expected;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.refs.GenerationsTable;
import dev.holdfast.store.refs.GenerationsTable.VersionStatus;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * The scheduled duty that compares this node's disk with the catalog, one batch of replicas at a time. A replica that is gone, behind
 * or ahead is thus repaired or reported before a request meets it. The crawler reads only stamps. It also has each replica's size
 * checked, and after each round it queues the removal of overdue directories.
 */
@Singleton
class DiskCrawler {
    private static final int BATCH = 500;
    private static final Duration PAUSE_BETWEEN_ROUNDS = Duration.ofSeconds(10);

    private final RateLimitedLog log = new RateLimitedLog(DiskCrawler.class);
    private final Database database;
    private final ExpectedDirectories directories;
    private final GenerationsTable generations;
    private final DamageReports reports;
    private final StampRepair stampRepair;
    private final JobQueue jobs;
    private final DiskWorkers workers;
    private final Disk disk;
    private final PackResources resources;
    private final ClusterStorage storages;
    private final String self;
    private volatile long afterId;
    private volatile long pausedUntil = System.nanoTime();

    DiskCrawler(
            Database database,
            ExpectedDirectories directories,
            GenerationsTable generations,
            DamageReports reports,
            StampRepair stampRepair,
            JobQueue jobs,
            DiskWorkers workers,
            Disk disk,
            PackResources resources,
            ClusterStorage storages,
            Membership membership) {
        this.database = database;
        this.directories = directories;
        this.generations = generations;
        this.reports = reports;
        this.stampRepair = stampRepair;
        this.jobs = jobs;
        this.workers = workers;
        this.disk = disk;
        this.resources = resources;
        this.storages = storages;
        this.self = membership.self();
    }

    /** What lies at a replica's path. {@code gone} means that the directory is absent or empty. */
    private record Found(Optional<Stamp> stamp, boolean gone) {}

    @Scheduled(every = "2s", concurrentExecution = SKIP)
    Uni<Void> crawlBatch() {
        if (System.nanoTime() - pausedUntil < 0) {
            return done();
        }
        Uni<List<Expected>> checked =
                directories.on(database, self, afterId, BATCH).call(batch -> storages.onOwnDisk(() -> checkAll(batch)));
        return log.survive("Crawling the disk", checked.chain(this::advance));
    }

    private Uni<Void> checkAll(List<Expected> batch) {
        batch.forEach(expected -> resources.noteToMeasure(expected.repository().id()));
        return Loops.each(batch, expected -> log.survive("Looking at a replica", check(expected)));
    }

    private Uni<Void> advance(List<Expected> batch) {
        if (batch.size() == BATCH) {
            afterId = batch.get(BATCH - 1).repository().id().value();
            return done();
        }
        afterId = 0;
        pausedUntil = System.nanoTime() + PAUSE_BETWEEN_ROUNDS.toNanos();
        Function<RepositoryId, Uni<?>> remove =
                id -> jobs.enqueue(database, ExpectedDirectories.removal(id, self), Duration.ZERO);
        return directories.overdue(database, self, BATCH).chain(ids -> Loops.each(ids, remove));
    }

    /**
     * A corrupt replica has a repair job already. Missing and ahead replicas are checked like sound ones, because an operator may move
     * their directories away or back.
     */
    private Uni<Void> check(Expected expected) {
        Repository repository = expected.repository();
        ReplicaState state = expected.replica().state();
        if (state == ReplicaState.CORRUPT) {
            return done();
        }
        return workers.call(() -> look(repository.replicaPath()))
                .chain(found -> found.stamp().isPresent()
                        ? compare(expected, found.stamp().get())
                        : when(state != ReplicaState.MISSING, () -> handleNoStamp(expected, found.gone())));
    }

    private Uni<Void> handleNoStamp(Expected expected, boolean directoryGone) {
        if (!directoryGone) {
            return restampOrReport(expected, ReplicaState.CORRUPT, "its " + Stamp.FILE + " file cannot be read");
        }
        // A new repository has its row before its directories, and an empty directory is made whenever it is needed.
        Repository repository = expected.repository();
        boolean stillEmpty = repository.generation() == 0 && expected.replica().state() == ReplicaState.SOUND;
        return when(!stillEmpty, () -> report(repository, ReplicaState.MISSING, "its directory is gone"));
    }

    private Found look(String replicaPath) throws IOException {
        Path directory = disk.directory(replicaPath);
        boolean gone = !Files.exists(directory.resolve(Stamp.FILE))
                && DurableFiles.list(directory).isEmpty();
        Optional<Stamp> stamp = Stamp.read(directory);
        disk.requirePresent();
        return new Found(stamp, gone);
    }

    private Uni<Void> compare(Expected expected, Stamp stamp) {
        Repository repository = expected.repository();
        if (!stamp.belongsTo(repository.id(), repository.origin())) {
            return restampOrReport(expected, ReplicaState.AHEAD, "its directory holds another repository");
        }
        long held = stamp.version().generation();
        boolean latest = stamp.version().equals(repository.version());
        Uni<VersionStatus> standing =
                latest ? just(VersionStatus.ISSUED) : generations.statusOf(database, repository.id(), stamp.version());
        return standing.chain(known -> {
            if (known == VersionStatus.NEVER_ISSUED) {
                return reports.report(repository.id(), Damage.neverIssued(repository.id(), held));
            }
            Replica own = expected.replica();
            boolean asRecorded = own.state() == ReplicaState.SOUND && held >= own.generation();
            return asRecorded ? done() : enqueueReplication(repository, latest);
        });
    }

    /**
     * Queues the replica's job. A job that is backing off is run sooner only if the replica has the latest version, since the job then
     * has nothing to fetch and cannot fail again.
     */
    private Uni<Void> enqueueReplication(Repository repository, boolean sooner) {
        JobKey job = ReplicaJobs.replication(repository.id(), self);
        return sooner
                ? jobs.enqueue(database, job, Duration.ZERO).replaceWithVoid()
                : jobs.ensureQueued(database, job, Duration.ZERO);
    }

    private Uni<Void> restampOrReport(Expected expected, ReplicaState state, String finding) {
        Repository repository = expected.repository();
        return stampRepair
                .attempt(repository.target(), expected.replica())
                .chain(stamped -> stamped ? enqueueReplication(repository, true) : report(repository, state, finding));
    }

    private Uni<Void> report(Repository repository, ReplicaState state, String finding) {
        return reports.report(repository.id(), new Damage(state, repository.id(), finding));
    }
}

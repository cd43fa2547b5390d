package dev.holdfast.replication.repair;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.ignoringFailure;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;
import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.DamageNotes;
import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.disk.share.Relinker;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.replication.DamageReports;
import dev.holdfast.replication.LocalRelatives;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.ForkNetwork;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobHandler;
import dev.holdfast.store.jobs.JobKey;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The job by which a node checks all files of a fork network, once one member has met damage. It reads each distinct file once. A damaged
 * file is replaced by a link to an intact twin. If there is none, a member with a damaged pack is reported as corrupt, and one member
 * rebuilds any other file. That rebuild enqueues the job again, which then links the new file into the other members.
 */
@Singleton
class SharingJob implements JobHandler {
    private static final int PAGE = 1000;

    private final RateLimitedLog log = new RateLimitedLog(SharingJob.class);
    private final Database database;
    private final Catalog catalog;
    private final ForkNetwork network;
    private final LocalRelatives relatives;
    private final DamageNotes notes;
    private final DamageReports reports;
    private final Disk disk;
    private final DiskWorkers workers;
    private final ReplicaCache replicas;
    private final ClusterStorage storages;
    private final String self;

    SharingJob(
            Database database,
            Catalog catalog,
            ForkNetwork network,
            LocalRelatives relatives,
            DamageNotes notes,
            DamageReports reports,
            Disk disk,
            DiskWorkers workers,
            ReplicaCache replicas,
            ClusterStorage storages,
            Membership membership) {
        this.database = database;
        this.catalog = catalog;
        this.network = network;
        this.relatives = relatives;
        this.notes = notes;
        this.reports = reports;
        this.disk = disk;
        this.workers = workers;
        this.replicas = replicas;
        this.storages = storages;
        this.self = membership.self();
    }

    @Override
    public String kind() {
        return LocalRelatives.SHARING_JOB;
    }

    @Override
    public int concurrency() {
        return 2;
    }

    @Override
    public Uni<Void> run(Job job) {
        Number id = (Number) requireNonNull(job.arguments().get(LocalRelatives.NETWORK));
        return members(new RepositoryId(id.longValue())).chain(members -> storages.onOwnDisk(() -> checkAll(members)));
    }

    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> enqueueForNotedDamage() {
        return Loops.each(notes.take(), id -> log.survive("Enqueueing a check of shared files", enqueue(id)));
    }

    private Uni<Void> enqueue(RepositoryId id) {
        return catalog.get(id)
                .chain(repository -> relatives.checkNetwork(database, repository))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithNull()
                .onFailure()
                .invoke(() -> notes.add(id));
    }

    private Uni<List<ReplicaTarget>> members(RepositoryId id) {
        List<ReplicaTarget> members = new ArrayList<>();
        return Loops.<Repository>pages(
                        after -> network.repairableOn(
                                database, id, self, after.isEmpty() ? 0 : Long.parseLong(after), PAGE),
                        member -> member.id().value(),
                        page -> done().invoke(() -> page.forEach(member -> members.add(member.target()))))
                .replaceWith(members);
    }

    /** One member's failure keeps no other from being checked. The job fails afterwards, and so runs again. */
    private Uni<Void> checkAll(List<ReplicaTarget> members) {
        List<Path> directories = members.stream()
                .map(member -> disk.directory(member.replicaPath()))
                .toList();
        List<Throwable> failures = new ArrayList<>();
        return workers.transfer(() -> listFiles(directories))
                .chain(relinker -> Loops.each(
                        members,
                        member -> ignoringFailure(
                                check(member, relinker).onFailure().invoke(failure -> failures.add(failure)))))
                .chain(() -> failIf(!failures.isEmpty(), () -> failures.get(0)));
    }

    private Relinker listFiles(List<Path> directories) {
        try {
            return new Relinker(directories);
        } catch (IOException e) {
            throw disk.explain(JobKey.NO_REPOSITORY, e);
        }
    }

    /** Does not go through {@code LocalReplicas}, where each member would first rebuild a damaged index for itself. */
    private Uni<Void> check(ReplicaTarget member, Relinker relinker) {
        return workers.transfer(() -> replicas.use(member, replica -> {
                    relinker.relinkAndCheck(replica.objects());
                    return true;
                }))
                .replaceWithVoid()
                .onFailure(Damage.class)
                .recoverWithUni(damage -> reports.report(member.id(), damage));
    }
}

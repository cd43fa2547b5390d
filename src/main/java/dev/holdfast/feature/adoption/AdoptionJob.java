package dev.holdfast.feature.adoption;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.disk.adopt.BareRepository;
import dev.holdfast.feature.adoption.AdoptHandler.Adopt;
import dev.holdfast.feature.adoption.AdoptHandler.Adopted;
import dev.holdfast.feature.adoption.UntrackedDirectories.Untracked;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobHandler;
import dev.holdfast.store.jobs.JobProgress;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.nodes.Node;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The job that adopts this node's untracked directories, one at a time, and names each repository after its path. Every run walks the disk
 * anew, so it takes up what an earlier run left, and meets nothing that was adopted.
 *
 * <p>A directory's failure is recorded, and the run goes on with the next. If such a failure may pass, the run fails at its end, and is
 * retried. A failure of the whole node or of the database ends the run at once.
 */
@Singleton
class AdoptionJob implements JobHandler {
    static final String KIND = "adoption";

    private final Database database;
    private final JobQueue jobs;
    private final UntrackedDirectories untracked;
    private final LeftoverCheck leftovers;
    private final AdoptionAttemptsTable attempts;
    private final ClusterStorage storages;
    private final Membership membership;
    private final Settings.Node self;

    AdoptionJob(
            Database database,
            JobQueue jobs,
            UntrackedDirectories untracked,
            LeftoverCheck leftovers,
            AdoptionAttemptsTable attempts,
            ClusterStorage storages,
            Membership membership,
            Settings settings) {
        this.database = database;
        this.jobs = jobs;
        this.untracked = untracked;
        this.leftovers = leftovers;
        this.attempts = attempts;
        this.storages = storages;
        this.membership = membership;
        this.self = settings.node();
    }

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public int concurrency() {
        return 1;
    }

    /** The plan covers the whole disk whatever the prefix is, because a borrower may lie anywhere. */
    @Override
    public Uni<Void> run(Job job) {
        BulkAdoption request = BulkAdoption.of(job);
        return jobs.reportProgress(database, job, new JobProgress("listing directories", 0, null))
                .chain(() -> request.formerReplicas() ? readPeers() : just(new PeerCopies()))
                .chain(peers -> storages.onOwnDisk(untracked::plan)
                        .chain(plan -> new Run(job, request, plan, peers).adoptAll()));
    }

    private Uni<PeerCopies> readPeers() {
        return membership
                .refresh()
                .chain(nodes ->
                        PeerCopies.on(nodes.stream().filter(this::isPeer).toList(), storages));
    }

    private boolean isPeer(Node node) {
        return node.virtualStorage().equals(self.virtualStorage())
                && !node.name().equals(self.name());
    }

    /** The state of one run. Its steps never overlap. */
    private final class Run {
        private final Job job;
        private final BulkAdoption request;
        private final AdoptionPlan plan;
        private final PeerCopies peers;
        private final List<String> paths;
        private long visited;
        private @Nullable Problem passingFailure;

        Run(Job job, BulkAdoption request, AdoptionPlan plan, PeerCopies peers) {
            this.job = job;
            this.request = request;
            this.plan = plan;
            this.peers = peers;
            this.paths = plan.order().stream().filter(request::covers).toList();
        }

        Uni<Void> adoptAll() {
            return reportProgress()
                    .chain(() -> Loops.each(paths, this::visit))
                    .chain(() -> passingFailure == null ? done() : passingFailure.uni());
        }

        /** The directory is looked at again, since hours may have passed in which somebody adopted or removed it. */
        private Uni<Void> visit(String path) {
            return deferred(() -> untracked.at(BareRepository.parsePath(path)))
                    .chain(found -> whenPresent(found, this::adopt))
                    .invoke(() -> plan.markAdopted(path))
                    .onItemOrFailure()
                    .transformToUni((adopted, failure) ->
                            failure == null ? attempts.delete(path) : recordFailure(path, Problem.of(failure)))
                    .invoke(() -> visited++)
                    .chain(this::reportProgress);
        }

        private Uni<Adopted> adopt(Untracked directory) {
            String path = directory.replicaPath();
            plan.requireNoBorrower(path);
            Adopt adopt = new Adopt(
                    path,
                    new RepositoryName(self.virtualStorage(), path),
                    request.replicationFactor(),
                    request.actor(),
                    /* borrowersChecked= */ true);
            peers.requireNoneNewer(directory);
            return leftovers.admit(job, directory).chain(() -> storages.run(self.name(), adopt, Adopted.class));
        }

        private Uni<Void> recordFailure(String path, Problem problem) {
            if (Problem.blamesNode(problem) || problem.code() == ErrorCode.CIRCUIT_OPEN) {
                return problem.uni();
            }
            if (passingFailure == null && (problem.code().retryable() || problem.code() == ErrorCode.INTERNAL)) {
                passingFailure = problem.withDetail("Adopting " + path + " failed. " + problem.detail());
            }
            return attempts.refuse(job, path, problem.detail());
        }

        private Uni<Void> reportProgress() {
            JobProgress progress = new JobProgress("adopting directories", visited, (long) paths.size());
            return jobs.reportProgress(database, job, progress);
        }
    }
}

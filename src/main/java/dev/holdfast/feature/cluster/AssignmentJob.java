package dev.holdfast.feature.cluster;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.replication.ReplicaFailures;
import dev.holdfast.replication.ReplicaJobs;
import dev.holdfast.replication.create.NodeLoads;
import dev.holdfast.replication.repair.SoundCopyCheck;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.ReplicasTable;
import dev.holdfast.store.catalog.SurplusMarks;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobHandler;
import dev.holdfast.store.jobs.JobQueue;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The job that carries out a repository's {@link Assignment}. It decides under the row lock, and raises the fence with every change.
 *
 * <p>A new replica is copied by its own node's replication job, which runs this job again when it ends. A surplus replica is first only
 * marked, and works as before while the keepers are verified, so that a damaged keeper can be repaired from it or replaced by it. Only then
 * does the surplus replica lose its vote, and {@link SurplusRemover} removes it.
 */
@Singleton
class AssignmentJob implements JobHandler {
    private static final Duration WAIT_FOR_REMOVAL = Duration.ofSeconds(2);
    private static final long NO_COPY = -1;

    private final Database database;
    private final Catalog catalog;
    private final ReplicasTable replicas;
    private final TombstonesTable tombstones;
    private final JobQueue jobs;
    private final RosterLoader rosters;
    private final NodeLoads loads;
    private final SurplusRemover surplusRemover;
    private final SurplusMarks marks;
    private final SoundCopyCheck checks;

    AssignmentJob(
            Database database,
            Catalog catalog,
            ReplicasTable replicas,
            TombstonesTable tombstones,
            JobQueue jobs,
            RosterLoader rosters,
            NodeLoads loads,
            SurplusRemover surplusRemover,
            SurplusMarks marks,
            SoundCopyCheck checks) {
        this.database = database;
        this.catalog = catalog;
        this.replicas = replicas;
        this.tombstones = tombstones;
        this.jobs = jobs;
        this.rosters = rosters;
        this.loads = loads;
        this.surplusRemover = surplusRemover;
        this.marks = marks;
        this.checks = checks;
    }

    /** An assignment, and the time at which a copy was marked surplus, if any was. */
    private record Decision(Assignment assignment, Optional<Instant> markedAt) {
        List<String> unverified() {
            return markedAt.map(assignment::unverifiedSince).orElse(List.of());
        }
    }

    @Override
    public String kind() {
        return ReplicaJobs.ASSIGNMENT;
    }

    @Override
    public int concurrency() {
        return 4;
    }

    @Override
    public Uni<Void> run(Job job) {
        RepositoryId id = job.repositoryId();
        return decide(id)
                .chain(first -> first.unverified().isEmpty()
                        ? just(first)
                        : verify(id, first).chain(() -> decide(id)))
                .chain(decision -> decision.unverified().isEmpty()
                        ? Loops.each(decision.assignment().surplus(), replica -> surplusRemover.run(id, replica.node()))
                        : jobs.ensureQueued(database, ReplicaJobs.assignment(id), Duration.ZERO));
    }

    private Uni<Decision> decide(RepositoryId id) {
        return rosters.fresh()
                .call(loads::ensureCounted)
                .chain(roster -> database.transaction(transaction -> catalog.lock(transaction, id)
                        .chain(() -> catalog.placement(transaction, id))
                        .chain(placement -> markSurplus(transaction, placement, Assignment.of(placement, roster)))
                        .call(decision -> choose(transaction, id, decision.assignment())
                                .chain(added -> store(transaction, id, decision, added)))));
    }

    /** While a keeper is behind, no replica may go. The marks then stay as they are, since the removal is only postponed. */
    private Uni<Decision> markSurplus(Sql transaction, Placement placement, Assignment assignment) {
        boolean postponed =
                assignment.surplus().isEmpty() && !assignment.keepers().containsAll(placement.replicas());
        return postponed
                ? just(new Decision(assignment, Optional.empty()))
                : marks.set(transaction, placement.id(), assignment.surplusCopies())
                        .map(markedAt -> new Decision(assignment, markedAt));
    }

    private Uni<?> verify(RepositoryId id, Decision decision) {
        Instant since = decision.markedAt().orElseThrow();
        return ReplicaFailures.requireAll(id, decision.unverified(), node -> checks.require(node, id, since));
    }

    /** Chooses nodes for the vacancies. A node with a tombstone is skipped for now: removing its old directory would remove the new one. */
    private Uni<List<String>> choose(Sql transaction, RepositoryId id, Assignment assignment) {
        if (assignment.vacancies() == 0) {
            return just(List.of());
        }
        return tombstones.nodes(transaction, id).chain(barred -> {
            List<String> free = new ArrayList<>(assignment.candidates());
            free.removeAll(barred);
            return loads.choose(free, assignment.vacancies());
        });
    }

    private Uni<Void> store(Sql transaction, RepositoryId id, Decision decision, List<String> added) {
        Assignment assignment = decision.assignment();
        List<String> retired = decision.unverified().isEmpty() ? assignment.retired() : List.of();
        List<Uni<?>> statements = new ArrayList<>();
        List<String> wanted =
                Stream.concat(added.stream(), assignment.reinstated().stream()).toList();
        if (!wanted.isEmpty() || !retired.isEmpty()) {
            statements.add(catalog.raiseFence(transaction, id));
            statements.add(replicas.assign(transaction, id, added, NO_COPY));
            statements.add(replicas.reassign(transaction, id, assignment.reinstated(), true));
            statements.add(replicas.reassign(transaction, id, retired, false));
            wanted.forEach(node ->
                    statements.add(jobs.enqueue(transaction, ReplicaJobs.replication(id, node), Duration.ZERO)));
        }
        if (added.size() < assignment.vacancies()) {
            statements.add(jobs.ensureQueued(transaction, ReplicaJobs.assignment(id), WAIT_FOR_REMOVAL));
        }
        return Loops.pipelined(statements);
    }
}

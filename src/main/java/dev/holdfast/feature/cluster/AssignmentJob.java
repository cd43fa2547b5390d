package dev.holdfast.feature.cluster;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.FanOut;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.replication.ReplicaFailures;
import dev.holdfast.replication.create.NodeLoads;
import dev.holdfast.replication.repair.ReplicationJob;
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
 * The job that carries out a repository's {@link Assignment}. It decides under the row lock, and raises the fence with
 * every change. A new replica is copied by its own node's job, whose end runs this one again. A surplus one is marked, and
 * takes part as before while the keepers are verified, so that a damaged keeper can heal from it or give way to it. Only then
 * does it lose its vote, and go by {@link SurplusRemover}.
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

    /** An assignment, and when it was decided that a copy is to be given up, if one is. */
    private record Step(Assignment assignment, Optional<Instant> decided) {
        List<String> unverified() {
            return decided.map(assignment::unverifiedSince).orElse(List.of());
        }
    }

    @Override
    public String kind() {
        return ReplicationJob.ASSIGNMENT;
    }

    @Override
    public int concurrency() {
        return 4;
    }

    @Override
    public Uni<Void> run(Job job) {
        RepositoryId id = job.repositoryId();
        return decide(id)
                .chain(step -> step.unverified().isEmpty()
                        ? just(step)
                        : verify(id, step).chain(() -> decide(id)))
                .chain(step -> step.unverified().isEmpty()
                        ? Loops.each(step.assignment().surplus(), replica -> surplusRemover.run(id, replica.node()))
                        : jobs.cover(database, ReplicationJob.assignmentJob(id), Duration.ZERO));
    }

    private Uni<Step> decide(RepositoryId id) {
        return rosters.fresh()
                .call(loads::counted)
                .chain(roster -> database.transaction(transaction -> catalog.lock(transaction, id)
                        .chain(() -> catalog.placement(transaction, id))
                        .chain(placement -> markSurplus(transaction, placement, Assignment.of(placement, roster)))
                        .call(step -> choose(transaction, id, step.assignment())
                                .chain(added -> store(transaction, id, step, added)))));
    }

    /** While a keeper lags, nothing may go. The marks then stay, since the decision stands. */
    private Uni<Step> markSurplus(Sql transaction, Placement placement, Assignment assignment) {
        boolean postponed =
                assignment.surplus().isEmpty() && !assignment.keepers().containsAll(placement.replicas());
        return postponed
                ? just(new Step(assignment, Optional.empty()))
                : marks.set(transaction, placement.id(), assignment.surplusCopies())
                        .map(decided -> new Step(assignment, decided));
    }

    private Uni<Void> verify(RepositoryId id, Step step) {
        Instant since = step.decided().orElseThrow();
        return FanOut.ask(
                        step.unverified(),
                        node -> checks.require(node, id, since).replaceWith(true))
                .all()
                .chain(tally -> tally.failures().isEmpty()
                        ? done()
                        : ReplicaFailures.mostTelling(id, tally.failures().values())
                                .uni());
    }

    /** A node that has yet to remove its earlier replica would remove the new one, so it is looked at again later. */
    private Uni<List<String>> choose(Sql transaction, RepositoryId id, Assignment assignment) {
        if (assignment.vacancies() == 0) {
            return just(List.of());
        }
        return tombstones
                .nodes(transaction, id)
                .map(barred -> assignment.candidates().stream()
                        .filter(node -> !barred.contains(node))
                        .toList())
                .chain(free -> loads.choose(free, assignment.vacancies()));
    }

    private Uni<Void> store(Sql transaction, RepositoryId id, Step step, List<String> added) {
        Assignment assignment = step.assignment();
        List<String> retired = step.unverified().isEmpty() ? assignment.retired() : List.of();
        List<Uni<?>> statements = new ArrayList<>();
        List<String> wanted =
                Stream.concat(added.stream(), assignment.reinstated().stream()).toList();
        if (!wanted.isEmpty() || !retired.isEmpty()) {
            statements.add(catalog.raiseFence(transaction, id));
            statements.add(replicas.assign(transaction, id, added, NO_COPY));
            statements.add(replicas.reassign(transaction, id, assignment.reinstated(), true));
            statements.add(replicas.reassign(transaction, id, retired, false));
            wanted.forEach(
                    node -> statements.add(jobs.enqueue(transaction, ReplicationJob.job(id, node), Duration.ZERO)));
        }
        if (added.size() < assignment.vacancies()) {
            statements.add(jobs.cover(transaction, ReplicationJob.assignmentJob(id), WAIT_FOR_REMOVAL));
        }
        return Loops.pipelined(statements);
    }
}

package dev.holdfast.cluster;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Replicas;
import dev.holdfast.catalog.Tombstones;
import dev.holdfast.db.Database;
import dev.holdfast.db.Loops;
import dev.holdfast.db.Sql;
import dev.holdfast.jobs.Job;
import dev.holdfast.jobs.JobHandler;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.replicas.NodeLoads;
import dev.holdfast.replicas.Replication;
import dev.holdfast.storage.RepositoryId;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The job that carries out a repository's {@link Assignment}. It decides under the row lock, and raises the fence with
 * every change. A new replica is copied by its own node's job, whose end runs this one again. A surplus one loses its
 * vote here, and then goes by {@link Handover}.
 */
@Singleton
class Assigning implements JobHandler {
    private static final Duration WAIT_FOR_REMOVAL = Duration.ofSeconds(2);
    private static final long NO_COPY = -1;

    private final Database database;
    private final Catalog catalog;
    private final Replicas replicas;
    private final Tombstones tombstones;
    private final Jobs jobs;
    private final Rosters rosters;
    private final NodeLoads loads;
    private final Handover handover;

    Assigning(
            Database database,
            Catalog catalog,
            Replicas replicas,
            Tombstones tombstones,
            Jobs jobs,
            Rosters rosters,
            NodeLoads loads,
            Handover handover) {
        this.database = database;
        this.catalog = catalog;
        this.replicas = replicas;
        this.tombstones = tombstones;
        this.jobs = jobs;
        this.rosters = rosters;
        this.loads = loads;
        this.handover = handover;
    }

    @Override
    public String kind() {
        return Replication.ASSIGNMENT;
    }

    @Override
    public int concurrency() {
        return 4;
    }

    @Override
    public Uni<Void> run(Job job) {
        RepositoryId id = new RepositoryId(job.repositoryId());
        return rosters.fresh()
                .call(loads::counted)
                .chain(roster -> database.transaction(transaction -> catalog.lock(transaction, id)
                        .chain(() -> catalog.placement(transaction, id))
                        .map(placement -> Assignment.of(placement, roster))
                        .call(assignment -> choose(transaction, id, assignment)
                                .chain(added -> store(transaction, id, assignment, added)))))
                .chain(assignment -> Loops.each(assignment.surplus(), replica -> handover.run(id, replica.node())));
    }

    /** A node that has yet to remove its earlier replica would remove the new one, so it is looked at again later. */
    private Uni<List<String>> choose(Sql transaction, RepositoryId id, Assignment assignment) {
        if (assignment.vacancies() == 0) {
            return Uni.createFrom().item(List.of());
        }
        return tombstones
                .nodes(transaction, id)
                .map(barred -> assignment.candidates().stream()
                        .filter(node -> !barred.contains(node))
                        .toList())
                .chain(free -> loads.choose(free, assignment.vacancies()));
    }

    private Uni<Void> store(Sql transaction, RepositoryId id, Assignment assignment, List<String> added) {
        List<Uni<?>> statements = new ArrayList<>();
        List<String> wanted =
                Stream.concat(added.stream(), assignment.reinstated().stream()).toList();
        if (!wanted.isEmpty() || !assignment.retired().isEmpty()) {
            statements.add(catalog.raiseFence(transaction, id));
            statements.add(replicas.assign(transaction, id, added, NO_COPY));
            statements.add(replicas.reassign(transaction, id, assignment.reinstated(), true));
            statements.add(replicas.reassign(transaction, id, assignment.retired(), false));
            wanted.forEach(node -> statements.add(jobs.enqueue(transaction, Replication.job(id, node), Duration.ZERO)));
        }
        if (added.size() < assignment.vacancies()) {
            statements.add(jobs.cover(transaction, Replication.assignmentJob(id), WAIT_FOR_REMOVAL));
        }
        return Loops.pipelined(statements);
    }
}

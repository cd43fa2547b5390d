package dev.holdfast.write.commit;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.model.Version;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.replication.repair.ReplicationJob;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.ReplicasTable;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.Pin;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.store.pins.PinsTable;
import dev.holdfast.store.refs.GenerationsTable;
import dev.holdfast.store.refs.RefLog;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.write.prepare.PreparedBatch;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The one transaction that makes a batch happen. It checks, under the repository's row lock, that the generation and the
 * fence are what they were before Prepare: that is Fenced, whatever became of the lease.
 */
@Singleton
public class CommitStep {
    /** A replica that missed Prepare usually converges on Apply. Its job records that, or does the work. */
    private static final Duration STRAGGLER_DELAY = Duration.ofMillis(500);

    private final Database database;
    private final Catalog catalog;
    private final ReplicasTable replicas;
    private final RefsTable refs;
    private final RefLog log;
    private final GenerationsTable generations;
    private final PinsTable pins;
    private final JobQueue jobs;
    private final BatchEvents announcements;
    private final GroupCommit group;

    CommitStep(
            Database database,
            Catalog catalog,
            ReplicasTable replicas,
            RefsTable refs,
            RefLog log,
            GenerationsTable generations,
            PinsTable pins,
            JobQueue jobs,
            BatchEvents announcements,
            GroupCommit group) {
        this.database = database;
        this.catalog = catalog;
        this.replicas = replicas;
        this.refs = refs;
        this.log = log;
        this.generations = generations;
        this.pins = pins;
        this.jobs = jobs;
        this.announcements = announcements;
        this.group = group;
    }

    /**
     * A batch that has been decided.
     *
     * @param after the repository afterwards. With no changes, its version is the same
     */
    public record Committed(PreparedBatch prepared, ReplicaTarget after, List<RefChange> changes, List<Uni<WriteResult>> results) {
        /** Empty unless the batch has changed nothing of the placement but its generations. */
        public Optional<Placement> placementAfter() {
            Placement before = prepared.placement();
            return prepared.everywhere() && after.equals(before.target().at(after.version()))
                    ? Optional.of(before.at(after.version()))
                    : Optional.empty();
        }
    }

    /** Empty if the repository has moved on since Prepare. */
    public Uni<Optional<Committed>> run(PreparedBatch prepared, List<Write> writes) {
        return GroupCommit.suits(prepared, writes) ? inGroup(prepared, writes) : alone(prepared, writes);
    }

    /** Decides as if none of the commits had a pin. If the group finds otherwise, that is decided again under the lock. */
    private Uni<Optional<Committed>> inGroup(PreparedBatch prepared, List<Write> writes) {
        Repository expected = prepared.placement().repository();
        BatchDecision decision = new BatchDecision(
                List.of(),
                List.of(),
                prepared.durable(),
                prepared.doubtful(),
                false,
                expected.releases(),
                DefaultBranch.of(expected));
        List<BatchDecision.Verdict> verdicts = writes.stream().map(decision::decide).toList();
        if (decision.kept.isEmpty()) {
            return alone(prepared, writes);
        }
        Version next = expected.version().next();
        return group.run(new GroupCommit.Member(expected, next, decision.intents))
                .chain(done -> done
                        ? Uni.createFrom()
                                .item(Optional.of(
                                        committed(prepared, expected.target().at(next), decision, verdicts)))
                        : alone(prepared, writes));
    }

    private Uni<Optional<Committed>> alone(PreparedBatch prepared, List<Write> writes) {
        Repository expected = prepared.placement().repository();
        List<RefChange> updates = writes.stream()
                .flatMap(write -> write.updates().stream())
                .filter(change -> !change.name().reserved())
                .toList();
        Set<Sha> pinned = writes.stream().flatMap(CommitStep::pinsOf).collect(Collectors.toSet());
        return database.transaction(transaction -> Uni.combine()
                .all()
                .unis(
                        catalog.lock(transaction, expected.id()),
                        updates.isEmpty()
                                ? Uni.createFrom().item(List.<RefsTable.Ref>of())
                                : refs.around(transaction, expected.id(), updates),
                        pinned.isEmpty()
                                ? Uni.createFrom().item(List.<Pin>of())
                                : pins.get(transaction, expected.id(), pinned))
                .withUni((locked, currentRefs, currentPins) -> {
                    Repository actual = locked.repository();
                    if (!actual.version().equals(expected.version()) || actual.fence() != expected.fence()) {
                        return Uni.createFrom().item(Optional.<Committed>empty());
                    }
                    BatchDecision decision = new BatchDecision(
                            currentRefs,
                            currentPins,
                            prepared.durable(),
                            prepared.doubtful(),
                            locked.mode() == KeepAroundMode.PAUSED,
                            actual.releases(),
                            DefaultBranch.of(actual));
                    List<BatchDecision.Verdict> verdicts =
                            writes.stream().map(decision::decide).toList();
                    return store(transaction, prepared, actual, decision)
                            .map(after -> Optional.of(committed(prepared, after, decision, verdicts)));
                }));
    }

    private Uni<ReplicaTarget> store(Sql transaction, PreparedBatch prepared, Repository repository, BatchDecision decision) {
        RepositoryId id = repository.id();
        List<Uni<?>> statements = pinStatements(transaction, id, decision);
        ReplicaTarget after = repository.target();
        if (!decision.log.isEmpty()) {
            Version next = repository.version().next();
            String firstBranch = !repository.defaultBranchChosen()
                            && decision.defaultBranch().chosen()
                    ? decision.defaultBranch().name()
                    : null;
            after = new ReplicaTarget(
                    id,
                    repository.origin(),
                    repository.replicaPath(),
                    next,
                    Objects.requireNonNullElse(firstBranch, repository.defaultBranch()));
            statements.add(catalog.advance(transaction, id, next, firstBranch));
            statements.addAll(generationStatements(transaction, prepared, next, decision));
        }
        return Loops.pipelined(statements).replaceWith(after);
    }

    /** In this order, since one batch may release a pin and import it again. */
    private List<Uni<?>> pinStatements(Sql transaction, RepositoryId id, BatchDecision decision) {
        List<Uni<?>> statements = new ArrayList<>();
        if (!decision.released.isEmpty()) {
            statements.add(pins.forget(transaction, id, decision.released));
        }
        if (!decision.imported.isEmpty()) {
            statements.add(pins.intend(
                    transaction, id, List.of(new PinIntent(decision.imported, Ownership.IMPORTED, null)), true));
        }
        if (!decision.intents.isEmpty()) {
            statements.add(pins.intend(transaction, id, decision.intents, false));
        }
        if (!decision.kept.isEmpty()) {
            statements.add(pins.markKept(transaction, id, decision.kept));
        }
        if (!decision.missing.isEmpty()) {
            statements.add(pins.markMissing(transaction, id, decision.missing));
        }
        if (!statements.isEmpty()) {
            statements.add(pins.withdrawIdleJob(transaction, id));
        }
        return statements;
    }

    private List<Uni<?>> generationStatements(Sql transaction, PreparedBatch prepared, Version next, BatchDecision decision) {
        RepositoryId id = prepared.placement().id();
        List<Uni<?>> statements = new ArrayList<>();
        statements.add(generations.issue(transaction, id, next));
        statements.add(log.append(transaction, id, next.generation(), decision.log));
        statements.add(replicas.prepared(transaction, id, prepared.nodes(), next.generation()));
        Map<RefName, Optional<Sha>> values = RefChange.finalValues(changes(decision));
        values.keySet().removeIf(RefName::reserved);
        if (!values.isEmpty()) {
            statements.add(refs.set(transaction, id, values));
        }
        for (String straggler : prepared.placement()
                .nodes(replica -> replica.assigned()
                        && replica.state() != ReplicaState.AHEAD
                        && !prepared.nodes().contains(replica.node()))) {
            statements.add(jobs.cover(transaction, ReplicationJob.job(id, straggler), STRAGGLER_DELAY));
        }
        if (prepared.placement().nodes(replica -> replica.state() == ReplicaState.MISSING).stream()
                .anyMatch(prepared.nodes()::contains)) {
            // Its directory is back as it was, so no convergence will tell the jobs that waited for it.
            statements.add(jobs.wake(transaction, Set.of(Cause.UNAVAILABLE), id.value(), null));
        }
        statements.add(announcements.record(transaction, id, next.generation(), decision.log));
        return statements;
    }

    private static Stream<Sha> pinsOf(Write write) {
        Stream<Sha> imports = write.updates().stream()
                .filter(change -> change.name().reserved())
                .map(RefChange::newSha)
                .filter(Objects::nonNull);
        return Stream.of(write.keep().stream(), write.release().stream(), imports)
                .flatMap(shas -> shas);
    }

    private static List<RefChange> changes(BatchDecision decision) {
        return decision.log.stream().map(RefLog.Entry::change).toList();
    }

    private static Committed committed(
            PreparedBatch prepared, ReplicaTarget after, BatchDecision decision, List<BatchDecision.Verdict> verdicts) {
        List<Uni<WriteResult>> results = verdicts.stream()
                .map(verdict -> verdict.failure() != null
                        ? verdict.failure().<WriteResult>uni()
                        : Uni.createFrom()
                                .item(new WriteResult(
                                        after.version().generation(), verdict.refusals(), verdict.pins())))
                .toList();
        return new Committed(prepared, after, changes(decision), results);
    }
}

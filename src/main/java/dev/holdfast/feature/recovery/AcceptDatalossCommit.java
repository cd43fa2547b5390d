package dev.holdfast.feature.recovery;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.model.Version;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.replication.repair.ReplicationJob;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.catalog.ReplicasTable;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.Pin;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.store.pins.PinRecords;
import dev.holdfast.store.pins.PinsTable;
import dev.holdfast.store.refs.GenerationsTable;
import dev.holdfast.store.refs.RefLog;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.write.commit.BatchEvents;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The one transaction that makes a copy the truth. The repository gets a generation above every known one, and all earlier
 * ones are forgotten together with the way from them through the log. Every replica is then merely old, this one too, and
 * rebuilds its refs from PostgreSQL as any old replica does.
 */
@Singleton
class AcceptDatalossCommit {
    private static final int CHUNK = 1000;

    private final Database database;
    private final Catalog catalog;
    private final ReplicasTable replicas;
    private final TombstonesTable tombstones;
    private final GenerationsTable generations;
    private final RefsTable refs;
    private final RefLog log;
    private final PinsTable pins;
    private final PinRecords pinRecords;
    private final JobQueue jobs;
    private final BatchEvents announcements;
    private final String self;

    AcceptDatalossCommit(
            Database database,
            Catalog catalog,
            ReplicasTable replicas,
            TombstonesTable tombstones,
            GenerationsTable generations,
            RefsTable refs,
            RefLog log,
            PinsTable pins,
            PinRecords pinRecords,
            JobQueue jobs,
            BatchEvents announcements,
            Membership membership) {
        this.database = database;
        this.catalog = catalog;
        this.replicas = replicas;
        this.tombstones = tombstones;
        this.generations = generations;
        this.refs = refs;
        this.log = log;
        this.pins = pins;
        this.pinRecords = pinRecords;
        this.jobs = jobs;
        this.announcements = announcements;
        this.self = membership.self();
    }

    /** {@code copies} has the generation on each node that answered with a copy. Gives the repository's new version. */
    Uni<Version> run(Repository compared, AcceptDatalossPlan plan, Map<String, Long> copies, String actor) {
        RepositoryId id = compared.id();
        long newest = copies.values().stream()
                .reduce(Math.max(compared.generation(), plan.copy().generation()), Math::max);
        Version next = new Version(newest + 1, Version.newNonce());
        return database.transaction(transaction -> catalog.lock(transaction, id)
                .map(Catalog.Moded::repository)
                .invoke(locked -> requireUnchanged(compared, locked))
                .call(locked ->
                        catalog.advance(transaction, id, next, locked.defaultBranchChosen() ? null : plan.head()))
                .call(() -> catalog.raiseFence(transaction, id))
                .call(() -> generations.issue(transaction, id, next))
                .call(() -> generations.forgetBefore(transaction, id, next.generation()))
                .call(() -> log.breakAt(transaction, id, next.generation()))
                .call(() -> changeRefs(transaction, id, next, plan, actor))
                .call(() -> Loops.each(
                        Loops.chunks(plan.lostPins(), CHUNK), some -> pinRecords.lose(transaction, id, some)))
                .call(() -> Loops.each(Loops.chunks(plan.foundPins(), CHUNK), some -> keep(transaction, id, some)))
                .call(() -> reseat(transaction, id, next, copies.keySet()))
                .replaceWith(next));
    }

    private static void requireUnchanged(Repository compared, Repository locked) {
        if (!locked.version().equals(compared.version()) || locked.fence() != compared.fence()) {
            throw Cause.UNAVAILABLE.because("Repository " + locked.id()
                    + " changed while its copy was compared, so nothing was accepted. Look again.");
        }
    }

    /** What refs are moved off is logged, so it has its grace wherever it still exists. */
    private Uni<Void> changeRefs(
            Sql transaction, RepositoryId id, Version next, AcceptDatalossPlan plan, String actor) {
        List<RefLog.Entry> entries = Stream.of(
                        plan.refs().stream(),
                        plan.lostPins().stream().map(sha -> new RefChange(RefName.keepAround(sha), sha, null)),
                        plan.foundPins().stream().map(sha -> new RefChange(RefName.keepAround(sha), null, sha)))
                .flatMap(changes -> changes)
                .map(change -> new RefLog.Entry(change, actor))
                .toList();
        return log.append(transaction, id, next.generation(), entries)
                .call(() -> Loops.each(
                        Loops.chunks(plan.refs(), CHUNK),
                        some -> refs.set(transaction, id, RefChange.finalValues(some))))
                .call(() -> announcements.record(transaction, id, next.generation(), entries));
    }

    /** A pin that was waiting when the database was backed up keeps its owners. Who owned the others is lost. */
    private Uni<Void> keep(Sql transaction, RepositoryId id, List<Sha> shas) {
        PinIntent imported = new PinIntent(shas, Ownership.IMPORTED, null);
        return pins.get(transaction, id, shas)
                .map(waiting -> waiting.stream().map(Pin::sha).collect(Collectors.toSet()))
                .call(waiting ->
                        pins.intend(transaction, id, List.of(imported.only(sha -> !waiting.contains(sha))), true))
                .chain(() -> pins.markKept(transaction, id, shas));
    }

    /** A copy may lie on a node that a restored database does not list, or had told to remove it. */
    private Uni<Void> reseat(Sql transaction, RepositoryId id, Version next, Set<String> present) {
        return catalog.placement(transaction, id)
                .call(placement -> replicas.assign(
                        transaction, id, placement.on(self).isPresent() ? List.of() : List.of(self), next.generation()))
                .call(() -> replicas.follow(transaction, id, self, next.generation(), present))
                .call(() -> tombstones.confirm(transaction, id, self))
                .call(placement -> Loops.each(
                        placement.nodes(Replica::assigned),
                        node -> jobs.enqueue(transaction, ReplicationJob.job(id, node), Duration.ZERO)))
                .chain(() -> jobs.wake(
                        transaction,
                        Set.of(Cause.UNAVAILABLE, Cause.TIMEOUT, Cause.CIRCUIT_OPEN, Cause.CORRUPT),
                        id.value(),
                        null));
    }
}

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
import dev.holdfast.replication.ReplicaJobs;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.catalog.ReplicasTable;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.Pin;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.store.pins.PinsTable;
import dev.holdfast.store.refs.GenerationsTable;
import dev.holdfast.store.refs.RefLog;
import dev.holdfast.write.commit.ChangeSet;
import dev.holdfast.write.commit.ChangeSetStore;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The one transaction that makes a copy the truth.
 *
 * <p>The repository gets a generation above every known one. All earlier generations are forgotten, and no replica may catch up
 * from them through the ref log. Every replica, the accepted one included, then counts as merely old, and rebuilds its refs from
 * PostgreSQL as any old replica does.
 */
@Singleton
class AcceptDatalossCommit {
    private final Database database;
    private final Catalog catalog;
    private final ReplicasTable replicas;
    private final TombstonesTable tombstones;
    private final GenerationsTable generations;
    private final RefLog log;
    private final PinsTable pins;
    private final JobQueue jobs;
    private final ChangeSetStore store;
    private final String self;

    AcceptDatalossCommit(
            Database database,
            Catalog catalog,
            ReplicasTable replicas,
            TombstonesTable tombstones,
            GenerationsTable generations,
            RefLog log,
            PinsTable pins,
            JobQueue jobs,
            ChangeSetStore store,
            Membership membership) {
        this.database = database;
        this.catalog = catalog;
        this.replicas = replicas;
        this.tombstones = tombstones;
        this.generations = generations;
        this.log = log;
        this.pins = pins;
        this.jobs = jobs;
        this.store = store;
        this.self = membership.self();
    }

    /**
     * Gives the repository's new version.
     *
     * @param compared the repository as it was when the plan was made
     * @param copies the generation of the copy on each node that has one
     */
    Uni<Version> run(Repository compared, AcceptDatalossPlan plan, Map<String, Long> copies, String actor) {
        RepositoryId id = compared.id();
        long newest = copies.values().stream()
                .reduce(Math.max(compared.generation(), plan.copy().generation()), Math::max);
        Version next = new Version(newest + 1, Version.newNonce());
        return database.transaction(transaction -> catalog.lock(transaction, id)
                .map(Catalog.RepositoryWithMode::repository)
                .invoke(locked -> requireUnchanged(compared, locked))
                .call(locked -> pins.get(transaction, id, plan.foundPins())
                        .chain(known -> store.store(transaction, changeSet(locked, next, plan, known, actor))))
                .call(() -> catalog.raiseFence(transaction, id))
                .call(() -> generations.forgetBefore(transaction, id, next.generation()))
                .call(() -> log.raiseFloor(transaction, id, next.generation()))
                .call(() -> reassignReplicas(transaction, id, next, copies.keySet()))
                .replaceWith(next));
    }

    private static void requireUnchanged(Repository compared, Repository locked) {
        if (!locked.unchangedSince(compared)) {
            throw Cause.UNAVAILABLE.because("Repository " + locked.id()
                    + " changed while its copy was compared, so nothing was accepted. Look again.");
        }
    }

    /**
     * Every change is logged, so the old value of a ref gets its grace period wherever it still exists. A found pin that the database
     * knows as pending keeps its owners. The owners of the other found pins are lost, so those pins count as imported.
     */
    private static ChangeSet changeSet(
            Repository before, Version next, AcceptDatalossPlan plan, List<Pin> knownPins, String actor) {
        List<RefLog.Entry> entries = Stream.of(
                        plan.refs().stream(),
                        plan.lostPins().stream().map(sha -> new RefChange(RefName.keepAround(sha), sha, null)),
                        plan.foundPins().stream().map(sha -> new RefChange(RefName.keepAround(sha), null, sha)))
                .flatMap(changes -> changes)
                .map(change -> new RefLog.Entry(change, actor))
                .toList();
        Set<Sha> known = knownPins.stream().map(Pin::sha).collect(Collectors.toSet());
        List<PinIntent> imported = plan.foundPins().stream()
                .filter(sha -> !known.contains(sha))
                .map(sha -> new PinIntent(List.of(sha), Ownership.IMPORTED, null, actor))
                .toList();
        return new ChangeSet(
                before,
                next,
                entries,
                new ChangeSet.PinChanges(List.of(), imported, plan.foundPins(), List.of(), List.of(), plan.lostPins()),
                before.defaultBranchChosen() ? null : plan.head(),
                List.of(),
                List.of());
    }

    /** The accepted copy may lie on a node that a restored database does not list, or has told to remove the copy. */
    private Uni<Void> reassignReplicas(Sql transaction, RepositoryId id, Version next, Set<String> nodesWithCopies) {
        Set<Cause> mended = Set.of(Cause.UNAVAILABLE, Cause.TIMEOUT, Cause.CIRCUIT_OPEN, Cause.CORRUPT);
        return catalog.placement(transaction, id)
                .call(placement -> replicas.assign(
                        transaction, id, placement.on(self).isPresent() ? List.of() : List.of(self), next.generation()))
                .call(() -> replicas.makeOnlyCurrent(transaction, id, self, next.generation(), nodesWithCopies))
                .call(() -> tombstones.confirm(transaction, id, self))
                .call(placement -> Loops.each(
                        placement.nodes(Replica::assigned),
                        node -> jobs.enqueue(transaction, ReplicaJobs.replication(id, node), Duration.ZERO)))
                .chain(() -> jobs.wake(transaction, mended, id, null));
    }
}

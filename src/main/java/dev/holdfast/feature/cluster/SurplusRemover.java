package dev.holdfast.feature.cluster;

import static dev.holdfast.platform.async.Unis.done;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.replication.FreshReplicas;
import dev.holdfast.replication.PullHandler;
import dev.holdfast.replication.RetainedSet;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.catalog.ReplicasTable;
import dev.holdfast.store.catalog.SurplusMarks;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.pins.PinQueries;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Removes a surplus replica, in three steps:
 *
 * <ol>
 * <li>Every keeper must answer from its disk, since the catalog may not have heard of a loss.
 * <li>The keepers fetch what is retained beyond the refs, since the commit of an unwritten pin may exist only on the surplus replica.
 * <li>Under the row lock, the replica is removed if it is still surplus, no new pin is pending, and the keepers are those verified.
 * </ol>
 *
 * <p>An unreachable replica is removed only if the keepers lack nothing. Until then it stays in the catalog, without a vote.
 */
@Singleton
class SurplusRemover {
    /** How long the directory stays, so that a request which chose the replica just before its removal still finds it. */
    private static final Duration LINGER = Duration.ofSeconds(2);

    private final Database database;
    private final Catalog catalog;
    private final ReplicasTable replicas;
    private final TombstonesTable tombstones;
    private final PinQueries pins;
    private final RetainedSet retained;
    private final ClusterStorage storages;
    private final RosterLoader rosters;
    private final SurplusMarks marks;

    SurplusRemover(
            Database database,
            Catalog catalog,
            ReplicasTable replicas,
            TombstonesTable tombstones,
            PinQueries pins,
            RetainedSet retained,
            ClusterStorage storages,
            RosterLoader rosters,
            SurplusMarks marks) {
        this.database = database;
        this.catalog = catalog;
        this.replicas = replicas;
        this.tombstones = tombstones;
        this.pins = pins;
        this.retained = retained;
        this.storages = storages;
        this.rosters = rosters;
        this.marks = marks;
    }

    Uni<Void> run(RepositoryId id, String node) {
        return rosters.fresh().chain(roster -> catalog.placement(id).chain(placement -> run(placement, roster, node)));
    }

    private Uni<Void> run(Placement placement, NodeRoster roster, String node) {
        RepositoryId id = placement.id();
        List<Replica> keepers = Assignment.of(placement, roster).keepers();
        FreshReplicas.Ready ready = new FreshReplicas.Ready(placement.target());
        return Loops.each(keepers, keeper -> storages.of(keeper.node()).call(ready))
                .chain(() -> toHandOver(id, roster.healthy().contains(node)))
                .call(shas -> handOver(placement, keepers, shas, node))
                .chain(shas ->
                        database.transaction(transaction -> remove(transaction, id, node, keepers, Set.copyOf(shas))));
    }

    /** A ref's former values were once stored on a majority, so only pins are a reason to wait for an unreachable node. */
    private Uni<List<Sha>> toHandOver(RepositoryId id, boolean reachable) {
        return reachable ? retained.beyondRefs(id) : pins.promised(database, id);
    }

    private Uni<Void> handOver(Placement placement, List<Replica> keepers, List<Sha> shas, String node) {
        if (shas.isEmpty() || placement.on(node).filter(Replica::seeded).isEmpty()) {
            return done();
        }
        PullHandler.Fetch fetch = new PullHandler.Fetch(placement.target(), shas, placement.target(), node);
        return Loops.each(keepers, keeper -> storages.run(keeper.node(), fetch, Storage.Done.class));
    }

    /** Does nothing if a keeper has fallen behind. The end of that keeper's replication job starts the assignment job again. */
    private Uni<Void> remove(Sql transaction, RepositoryId id, String node, List<Replica> checked, Set<Sha> handed) {
        Uni<Placement> locked = catalog.lock(transaction, id).chain(() -> catalog.placement(transaction, id));
        return locked.chain(placement -> {
            Assignment now = Assignment.of(placement, rosters.recent());
            if (!nodes(now.surplus()).contains(node)) {
                return done();
            }
            boolean sameKeepers = nodes(checked).containsAll(nodes(now.keepers()));
            return pins.promised(transaction, id)
                    .invoke(promised -> requireUnchanged(handed.containsAll(promised) && sameKeepers))
                    .chain(() -> marks.decidedAt(transaction, id))
                    .invoke(decided -> requireUnchanged(isSafeToRemove(now, node, decided)))
                    .call(() -> Loops.pipelined(
                            List.of(catalog.raiseFence(transaction, id), replicas.remove(transaction, id, node))))
                    .chain(decided ->
                            tombstones.addSurplus(transaction, placement.target(), node, LINGER, decided.orElse(null)));
        });
    }

    private static boolean isSafeToRemove(Assignment now, String node, Optional<Instant> decided) {
        return !now.surplusCopies().contains(node)
                || decided.filter(since -> now.unverifiedSince(since).isEmpty()).isPresent();
    }

    private static void requireUnchanged(boolean same) {
        if (!same) {
            throw Cause.CONTENDED.because("Pins or replicas changed during a handover, which therefore runs again.");
        }
    }

    private static List<String> nodes(List<Replica> replicas) {
        return replicas.stream().map(Replica::node).toList();
    }
}

package dev.holdfast.cluster;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Placement;
import dev.holdfast.catalog.Replica;
import dev.holdfast.catalog.Replicas;
import dev.holdfast.catalog.SurplusMarks;
import dev.holdfast.catalog.Tombstones;
import dev.holdfast.db.Database;
import dev.holdfast.db.Loops;
import dev.holdfast.db.Sql;
import dev.holdfast.pins.PinQueries;
import dev.holdfast.problem.Cause;
import dev.holdfast.replicas.Fetching;
import dev.holdfast.replicas.Readying;
import dev.holdfast.replicas.RetainedSet;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Sha;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Storages;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Removes a surplus replica. Every keeper must first answer from its disk, since the catalog may not have heard of a loss.
 *
 * <p>The commit of an unwritten pin may exist only on the surplus replica, so the keepers fetch from it what
 * is retained beyond the refs. It then goes under the row lock, if it is still surplus, no pin has begun to wait since,
 * and the keepers are the ones that were verified.
 * One that cannot be reached goes only if the keepers lack nothing; until then it stays in the catalog, without a vote.
 */
@Singleton
class Handover {
    /** A request that chose the replica just before it left the catalog still finds its directory. */
    private static final Duration LINGER = Duration.ofSeconds(2);

    private final Database database;
    private final Catalog catalog;
    private final Replicas replicas;
    private final Tombstones tombstones;
    private final PinQueries pins;
    private final RetainedSet retained;
    private final Storages storages;
    private final Rosters rosters;
    private final SurplusMarks marks;

    Handover(
            Database database,
            Catalog catalog,
            Replicas replicas,
            Tombstones tombstones,
            PinQueries pins,
            RetainedSet retained,
            Storages storages,
            Rosters rosters,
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
        return rosters.fresh()
                .chain(roster -> catalog.placement(id).chain(placement -> {
                    List<Replica> keepers = Assignment.of(placement, roster).keepers();
                    Readying.Ready ready = new Readying.Ready(placement.target());
                    return Loops.each(
                                    keepers,
                                    keeper -> storages.of(keeper.node()).call(ready))
                            .chain(() -> owed(id, roster.healthy().contains(node)))
                            .call(shas -> fetch(placement, keepers, shas, node))
                            .chain(shas -> database.transaction(
                                    transaction -> remove(transaction, id, node, keepers, Set.copyOf(shas))));
                }));
    }

    /** What refs let go of was on a majority once, so it is no reason to wait for a node that is away. */
    private Uni<List<Sha>> owed(RepositoryId id, boolean reachable) {
        return reachable ? retained.beyondRefs(id) : pins.promised(database, id);
    }

    private Uni<Void> fetch(Placement placement, List<Replica> keepers, List<Sha> shas, String node) {
        if (shas.isEmpty() || placement.on(node).filter(Replica::seeded).isEmpty()) {
            return Uni.createFrom().voidItem();
        }
        Fetching.Fetch fetch = new Fetching.Fetch(placement.target(), shas, placement.target(), node);
        return Loops.each(keepers, keeper -> storages.run(keeper.node(), fetch, Storage.Done.class));
    }

    /** If a keeper has fallen behind, the end of its replication job brings this up again. */
    private Uni<Void> remove(Sql transaction, RepositoryId id, String node, List<Replica> served, Set<Sha> handed) {
        return catalog.lock(transaction, id)
                .chain(() -> catalog.placement(transaction, id))
                .chain(placement -> {
                    Assignment now = Assignment.of(placement, rosters.recent());
                    if (!nodes(now.surplus()).contains(node)) {
                        return Uni.createFrom().voidItem();
                    }
                    return pins.promised(transaction, id)
                            .invoke(promised -> requireSame(handed.containsAll(promised)
                                    && nodes(served).containsAll(nodes(now.keepers()))))
                            .chain(() -> marks.decidedAt(transaction, id))
                            .invoke(decided -> requireSame(mayGo(now, node, decided)))
                            .call(() -> Loops.pipelined(List.of(
                                    catalog.raiseFence(transaction, id), replicas.remove(transaction, id, node))))
                            .chain(decided -> tombstones.leaveSurplus(
                                    transaction, placement.target(), node, LINGER, decided.orElse(null)));
                });
    }

    private static boolean mayGo(Assignment now, String node, Optional<Instant> decided) {
        return !now.surplusCopies().contains(node)
                || decided.filter(since -> now.unverifiedSince(since).isEmpty()).isPresent();
    }

    private static void requireSame(boolean same) {
        if (!same) {
            throw Cause.LEASE_HELD.because("Pins or replicas changed during a handover, which therefore runs again.");
        }
    }

    private static List<String> nodes(List<Replica> replicas) {
        return replicas.stream().map(Replica::node).toList();
    }
}

package dev.holdfast.feature.forks;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.uncancellable;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.fork.ForkBuilder;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import dev.holdfast.replication.create.HistoryLoader;
import dev.holdfast.replication.create.RepositoryCreator.NewPlacement;
import dev.holdfast.replication.create.RepositoryRegistrar;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.ForkNetwork;
import dev.holdfast.store.catalog.ForksTable;
import dev.holdfast.store.catalog.Lineage;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.events.EventType;
import dev.holdfast.store.events.EventsTable;
import dev.holdfast.store.receipts.Idempotency;
import dev.holdfast.store.receipts.IdempotencyKey;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes a fork. It takes a snapshot of the parent's refs, and has each of the parent's nodes build a directory for them. The {@link
 * RepositoryRegistrar} then makes the fork appear, whole or not at all.
 *
 * <p>Nothing locks the parent. So a force-push and a prune may take away what the snapshot names, and the fork then starts over.
 */
@Singleton
class ForkCreator {
    private static final int RETRIES = 2;

    private final Database database;
    private final Catalog catalog;
    private final ForkNetwork networks;
    private final ParentSnapshots snapshots;
    private final HistoryLoader loader;
    private final RepositoryRegistrar registrar;
    private final ForksTable forks;
    private final EventsTable events;
    private final Idempotency idempotency;
    private final ClusterStorage storages;
    private final Membership membership;
    private final MemoryBudget memory;

    ForkCreator(
            Database database,
            Catalog catalog,
            ForkNetwork networks,
            ParentSnapshots snapshots,
            HistoryLoader loader,
            RepositoryRegistrar registrar,
            ForksTable forks,
            EventsTable events,
            Idempotency idempotency,
            ClusterStorage storages,
            Membership membership,
            MemoryBudget memory) {
        this.database = database;
        this.catalog = catalog;
        this.networks = networks;
        this.snapshots = snapshots;
        this.loader = loader;
        this.registrar = registrar;
        this.forks = forks;
        this.events = events;
        this.idempotency = idempotency;
        this.storages = storages;
        this.membership = membership;
        this.memory = memory;
    }

    /** What a caller asks for. The fork lies in its parent's virtual storage. */
    record Request(
            RepositoryId parent,
            String relativePath,
            @Nullable Instant expiresAt,
            String actor,
            @Nullable IdempotencyKey key) {}

    /** It goes on if the caller leaves, since directories that were given up midway would lie on the disks for a day. */
    Uni<Repository> create(Request request) {
        return uncancellable(attempt(request, RETRIES));
    }

    private Uni<Repository> attempt(Request request, int retries) {
        MemoryClaim claim = memory.claim();
        return snapshots
                .take(request.parent(), claim)
                .chain(snapshot -> fork(request, snapshot))
                .eventually(claim::close)
                .onFailure(failure -> retries > 0 && Cause.of(Problem.of(failure)) == Cause.CONTENDED)
                .recoverWithUni(() -> attempt(request, retries - 1));
    }

    private Uni<Repository> fork(Request request, ParentSnapshots.Snapshot snapshot) {
        Repository parent = snapshot.parent().repository();
        NewRepository wanted = new NewRepository(
                new RepositoryName(parent.name().virtualStorage(), request.relativePath()),
                parent.defaultBranchChosen() ? parent.defaultBranch() : null,
                parent.replicationFactor(),
                Lineage.forkOf(parent),
                request.expiresAt(),
                request.actor());
        Map<String, ForkBuilder.Built> built = new ConcurrentHashMap<>();
        return loader.siteOn(wanted, nodes(snapshot.parent()))
                .chain(site -> networks.key(database, parent).map(key -> asForkOf(parent, key, site)))
                .chain(site -> registrar.run(
                        wanted,
                        site,
                        node -> build(node, snapshot, site.target())
                                .invoke(directory -> built.put(node, directory))
                                .map(ForkBuilder.Built::stamp),
                        HistoryLoader.Source.of(snapshot.refs().stream(), Stream.empty()),
                        (transaction, fork) -> record(transaction, request, site, built)));
    }

    /** The parent's voters, in its order. While a replica is being moved there are more than the fork needs, and the fittest are taken. */
    private List<String> nodes(Placement parent) {
        Comparator<Replica> fittestFirst = Comparator.comparing(
                        (Replica replica) -> !membership.healthy(replica.node()))
                .thenComparing(replica -> replica.state() != ReplicaState.SOUND);
        return parent.replicas().stream()
                .filter(Replica::voting)
                .sorted(fittestFirst)
                .limit(parent.repository().replicationFactor())
                .map(Replica::node)
                .toList();
    }

    /** A replica that is recorded as damaged is not asked, because its node may have forgotten which pack is the damaged one. */
    private Uni<ForkBuilder.Built> build(String node, ParentSnapshots.Snapshot snapshot, ReplicaTarget fork) {
        Placement parent = snapshot.parent();
        if (parent.on(node).orElseThrow().state() == ReplicaState.CORRUPT) {
            return new Damage(ReplicaState.CORRUPT, parent.id(), "it cannot be forked until it is repaired").uni();
        }
        Storage.Transfer request =
                new ForkHandler.BuildFork(parent.target(), fork, snapshot.refs().size());
        return storages.run(node, request, RefLines.write(snapshot.refs()), ForkBuilder.Built.class);
    }

    /** A parent that was deleted meanwhile gets no fork: whoever erases its objects may have looked through its network already. */
    private Uni<?> record(Sql transaction, Request request, NewPlacement site, Map<String, ForkBuilder.Built> built) {
        RepositoryId fork = site.target().id();
        RepositoryId parent = request.parent();
        JsonObject details = JsonObject.of("fork_id", fork.value());
        Map<String, Long> sizes = new HashMap<>();
        built.forEach((node, directory) -> sizes.put(node, directory.packBytes()));
        // A node that missed the build gets a plain copy, and only housekeeping makes that share.
        boolean housekept = built.keySet().containsAll(site.nodes())
                && built.values().stream().allMatch(ForkBuilder.Built::hasBase);
        return catalog.lockAgainstDeletion(transaction, List.of(parent))
                .call(existing -> failIf(existing.isEmpty(), () -> Repository.notFound(parent)))
                .call(() -> Loops.pipelined(List.of(
                        forks.recordBuilt(transaction, fork, sizes, housekept),
                        events.record(transaction, EventType.REPOSITORY_FORKED, parent, request.actor(), details))))
                .call(() -> when(request.key() != null, () -> storeReceipt(transaction, request, fork)));
    }

    private Uni<Void> storeReceipt(Sql transaction, Request request, RepositoryId fork) {
        return catalog.placement(transaction, fork)
                .chain(stored -> idempotency.store(transaction, request.key(), stored.repository()));
    }

    private static NewPlacement asForkOf(Repository parent, long networkKey, NewPlacement site) {
        ReplicaTarget target = site.target().inNetwork(networkKey);
        String branch = parent.defaultBranch();
        return new NewPlacement(
                new ReplicaTarget(target.id(), target.origin(), target.replicaPath(), target.version(), branch),
                site.nodes());
    }
}

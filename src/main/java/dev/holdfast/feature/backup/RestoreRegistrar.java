package dev.holdfast.feature.backup;

import dev.holdfast.store.rules.Rule;
import dev.holdfast.store.rules.RulesTable;
import dev.holdfast.store.nodes.MixedVersions;
import static dev.holdfast.platform.async.Unis.when;
import dev.holdfast.disk.Stamp;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.FanOut;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.replication.FreshReplicas;
import dev.holdfast.replication.ReplicaFailures;
import dev.holdfast.replication.ReplicaJobs;
import dev.holdfast.replication.create.HistoryLoader;
import dev.holdfast.replication.create.RepositoryCreator.NewPlacement;
import dev.holdfast.store.catalog.ExpectedDirectories;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.ReplicasTable;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.jobs.JobQueue;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;

/**
 * Turns an unpacked backup into a repository.
 *
 * <ol>
 *   <li>Leave a tombstone for each node's directory, before any of them exists.
 *   <li>Move this node's replica into place, and have the other nodes copy it. A majority must hold the objects.
 *   <li>In one transaction, register the repository with its refs, pins and rules, and take the tombstones back.
 *   <li>Wait for the healthy nodes to write their refs.
 * </ol>
 *
 * After a failure or a crash before that transaction commits, the tombstones have the directories removed.
 */
@Singleton
class RestoreRegistrar {
    private static final Duration ABANDONED_AFTER = Duration.ofDays(1);

    private final RateLimitedLog log = new RateLimitedLog(RestoreRegistrar.class);
    private final Database database;
    private final TombstonesTable tombstones;
    private final ExpectedDirectories directories;
    private final ReplicasTable replicas;
    private final HistoryLoader loader;
    private final RulesTable rulesTable;
    private final MixedVersions mixedVersions;
    private final JobQueue jobs;
    private final ClusterStorage storages;
    private final Membership membership;

    RestoreRegistrar(
            Database database,
            TombstonesTable tombstones,
            ExpectedDirectories directories,
            ReplicasTable replicas,
            HistoryLoader loader,
            RulesTable rulesTable,
            MixedVersions mixedVersions,
            JobQueue jobs,
            ClusterStorage storages,
            Membership membership) {
        this.database = database;
        this.tombstones = tombstones;
        this.directories = directories;
        this.replicas = replicas;
        this.loader = loader;
        this.rulesTable = rulesTable;
        this.mixedVersions = mixedVersions;
        this.jobs = jobs;
        this.storages = storages;
        this.membership = membership;
    }

    /** Runs the steps. {@code moveIn} moves this node's replica into place. */
    Uni<Repository> run(NewRepository wanted, List<Rule> rules, NewPlacement site, Uni<?> moveIn, HistoryLoader.Source history) {
        ReplicaTarget target = site.target();
        return database.transaction(transaction ->
                        Loops.each(site.nodes(), node -> tombstones.add(transaction, target, node, ABANDONED_AFTER)))
                .call(() -> when(!rules.isEmpty(), () -> mixedVersions.requireNone("the backup's rules")))
                .call(() -> moveIn)
                .chain(() -> copyToOthers(site))
                .chain(holders ->
                        database.transaction(transaction -> commit(transaction, wanted, site, holders, history).call(() -> rulesTable.replace(transaction, target.id(), rules))))
                .onFailure()
                .call(() -> log.survive("Undoing a restore", removeDirectories(target)))
                .call(repository -> storages.ask(site.nodes(), new FreshReplicas.Ready(repository.target())));
    }

    /** If the transaction did commit and only its answer was lost, there are no tombstones, and this does nothing. */
    private Uni<Void> removeDirectories(ReplicaTarget target) {
        return database.transaction(transaction -> directories.removeNow(transaction, target.id(), target.version()));
    }

    /** Returns the nodes that hold the objects, this one included. Fails unless they are a majority. */
    private Uni<List<String>> copyToOthers(NewPlacement site) {
        String self = membership.self();
        List<String> others = site.nodes().stream()
                .filter(node -> !node.equals(self) && membership.healthy(node))
                .toList();
        Storage.Transfer copy = new RestoreCopyHandler.SeedRestored(site.target(), self);
        FanOut<Stamp> copies = FanOut.ask(others, node -> storages.run(node, copy, Stamp.class));
        RepositoryId id = site.target().id();
        return copies.all().map(tally -> {
            List<String> holders = site.nodes().stream()
                    .filter(node -> node.equals(self) || tally.answers().containsKey(node))
                    .toList();
            if (holders.size() <= site.nodes().size() / 2) {
                throw ReplicaFailures.mostTelling(id, tally.failures().values());
            }
            return holders;
        });
    }

    /** Each replica writes its refs by converging. It gets a job for that too, in case converging outlasts the request. */
    private Uni<Repository> commit(
            Sql transaction,
            NewRepository wanted,
            NewPlacement site,
            List<String> holders,
            HistoryLoader.Source history) {
        RepositoryId id = site.target().id();
        List<String> others =
                site.nodes().stream().filter(node -> !holders.contains(node)).toList();
        return loader.register(transaction, wanted, new NewPlacement(site.target(), holders), history)
                .call(() -> replicas.assign(transaction, id, others, -1))
                .call(() -> Loops.each(
                        site.nodes(),
                        node -> jobs.ensureQueued(transaction, ReplicaJobs.replication(id, node), Duration.ZERO)))
                .call(() -> directories.cancelRemovals(transaction, id).invoke(safe -> {
                    if (!safe.containsAll(holders)) {
                        throw Cause.UNAVAILABLE.because(
                                "The restore took too long, or one of its nodes was forgotten. Try again.");
                    }
                }));
    }
}

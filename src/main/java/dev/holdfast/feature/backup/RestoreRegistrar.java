package dev.holdfast.feature.backup;

import dev.holdfast.disk.Stamp;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.FanOut;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.replication.ConvergeHandler;
import dev.holdfast.replication.ReplicaFailures;
import dev.holdfast.replication.create.HistoryLoader;
import dev.holdfast.replication.create.RepositoryCreator.Site;
import dev.holdfast.replication.repair.ReplicationJob;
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
 * Takes an unpacked backup to a majority of its nodes, and only then into the catalog. Its directories are made under
 * tombstones, which the commit takes back: whatever fails or crashes before that, they are removed.
 */
@Singleton
class RestoreRegistrar {
    private static final Duration ABANDONED_AFTER = Duration.ofDays(1);

    private final RateLimitedLog quiet = new RateLimitedLog(RestoreRegistrar.class);
    private final Database database;
    private final TombstonesTable tombstones;
    private final ExpectedDirectories directories;
    private final ReplicasTable replicas;
    private final HistoryLoader loader;
    private final JobQueue jobs;
    private final ClusterStorage storages;
    private final Membership membership;

    RestoreRegistrar(
            Database database,
            TombstonesTable tombstones,
            ExpectedDirectories directories,
            ReplicasTable replicas,
            HistoryLoader loader,
            JobQueue jobs,
            ClusterStorage storages,
            Membership membership) {
        this.database = database;
        this.tombstones = tombstones;
        this.directories = directories;
        this.replicas = replicas;
        this.loader = loader;
        this.jobs = jobs;
        this.storages = storages;
        this.membership = membership;
    }

    /** {@code moveIn} puts this node's replica in its place. */
    Uni<Repository> run(NewRepository wanted, Site site, Uni<?> moveIn, HistoryLoader.Source history) {
        ReplicaTarget target = site.target();
        return database.transaction(transaction ->
                        Loops.each(site.nodes(), node -> tombstones.leave(transaction, target, node, ABANDONED_AFTER)))
                .call(() -> moveIn)
                .chain(() -> spread(site))
                .chain(holders ->
                        database.transaction(transaction -> commit(transaction, wanted, site, holders, history)))
                // After a commit whose answer was lost there are no tombstones, and this does nothing.
                .onFailure()
                .call(() -> quiet.survive(
                        "Undoing a restore",
                        database.transaction(
                                transaction -> directories.removeNow(transaction, target.id(), target.version()))))
                .call(repository -> FanOut.ask(
                                site.nodes(),
                                node -> storages.of(node).call(new ConvergeHandler.Ready(repository.target())))
                        .until(tally -> tally.waiting().stream().noneMatch(membership::healthy)));
    }

    /** Gives the nodes that hold the objects. */
    private Uni<List<String>> spread(Site site) {
        String self = membership.self();
        List<String> others = site.nodes().stream()
                .filter(node -> !node.equals(self) && membership.healthy(node))
                .toList();
        return FanOut.ask(
                        others,
                        node -> storages.run(
                                node, new RestoreCopyHandler.SeedRestored(site.target(), self), Stamp.class))
                .all()
                .map(tally -> {
                    List<String> holders = site.nodes().stream()
                            .filter(node -> node.equals(self) || tally.answers().containsKey(node))
                            .toList();
                    if (holders.size() <= site.nodes().size() / 2) {
                        throw ReplicaFailures.mostTelling(
                                site.target().id(), tally.failures().values());
                    }
                    return holders;
                });
    }

    /** Each replica writes its refs by converging. Its job sees to that, should it take longer than the answer waits. */
    private Uni<Repository> commit(
            Sql transaction, NewRepository wanted, Site site, List<String> holders, HistoryLoader.Source history) {
        RepositoryId id = site.target().id();
        List<String> others =
                site.nodes().stream().filter(node -> !holders.contains(node)).toList();
        return loader.register(transaction, wanted, new Site(site.target(), holders), history)
                .call(() -> replicas.assign(transaction, id, others, -1))
                .call(() -> Loops.each(
                        site.nodes(), node -> jobs.cover(transaction, ReplicationJob.job(id, node), Duration.ZERO)))
                .call(() -> directories.reprieve(transaction, id).invoke(safe -> {
                    if (!safe.containsAll(holders)) {
                        throw Cause.UNAVAILABLE.because(
                                "The restore took too long, or one of its nodes was forgotten. Try again.");
                    }
                }));
    }
}

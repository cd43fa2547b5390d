package dev.holdfast.replication.create;

import static dev.holdfast.platform.async.Unis.when;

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
import dev.holdfast.replication.FreshReplicas;
import dev.holdfast.replication.ReplicaFailures;
import dev.holdfast.replication.ReplicaJobs;
import dev.holdfast.replication.create.RepositoryCreator.NewPlacement;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.DeletedRepositoriesTable;
import dev.holdfast.store.catalog.ExpectedDirectories;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.ReplicasTable;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.jobs.JobQueue;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * Makes a repository whose objects come before its row: one that is restored, imported or forked. It appears whole or not at all.
 *
 * <ol>
 *   <li>Leave a tombstone for each node's directory, before any of them exists. A fork is listed as deleted meanwhile, so that
 *       its network has every directory that may hold its objects.
 *   <li>Have the caller put the directories in place, through {@link Reservations}. A majority must hold the objects.
 *   <li>In one transaction, register the repository with its refs and pins, and take the tombstones back.
 *   <li>Wait for the healthy nodes to write their refs.
 * </ol>
 *
 * After a failure or a crash before that transaction commits, the tombstones have the directories removed.
 */
@Singleton
public class RepositoryRegistrar {
    private static final Duration ABANDONED_AFTER = Duration.ofDays(1);

    private final RateLimitedLog log = new RateLimitedLog(RepositoryRegistrar.class);
    private final Database database;
    private final TombstonesTable tombstones;
    private final DeletedRepositoriesTable deleted;
    private final ExpectedDirectories directories;
    private final ReplicasTable replicas;
    private final HistoryLoader loader;
    private final Catalog catalog;
    private final JobQueue jobs;
    private final ClusterStorage storages;
    private final Membership membership;

    RepositoryRegistrar(
            Database database,
            TombstonesTable tombstones,
            DeletedRepositoriesTable deleted,
            ExpectedDirectories directories,
            ReplicasTable replicas,
            HistoryLoader loader,
            Catalog catalog,
            JobQueue jobs,
            ClusterStorage storages,
            Membership membership) {
        this.database = database;
        this.tombstones = tombstones;
        this.deleted = deleted;
        this.directories = directories;
        this.replicas = replicas;
        this.loader = loader;
        this.catalog = catalog;
        this.jobs = jobs;
        this.storages = storages;
        this.membership = membership;
    }

    /**
     * Runs the steps, and returns the repository as it was stored.
     *
     * @param place puts a node's directory in place, with its objects synced. It is asked for each of the site's nodes at once
     * @param alongside stores whatever else belongs to the repository, in the same transaction
     */
    public Uni<Repository> run(
            NewRepository wanted,
            NewPlacement site,
            Function<String, Uni<Stamp>> place,
            HistoryLoader.Source history,
            BiFunction<Sql, Repository, Uni<?>> alongside) {
        ReplicaTarget target = site.target();
        return database.transaction(transaction -> reserve(transaction, wanted, site))
                .chain(() -> placeOnMajority(site, place))
                .chain(holders ->
                        database.transaction(transaction -> commit(transaction, wanted, site, holders, history)
                                .call(repository -> alongside.apply(transaction, repository))
                                .chain(() -> catalog.placement(transaction, target.id()))))
                .map(Placement::repository)
                .onFailure()
                .call(() -> log.survive("Giving up a new repository", removeDirectories(target)))
                .call(repository -> storages.ask(site.nodes(), new FreshReplicas.Ready(repository.target())));
    }

    private Uni<Void> reserve(Sql transaction, NewRepository wanted, NewPlacement site) {
        ReplicaTarget target = site.target();
        return when(isFork(wanted), () -> deleted.addUnfinished(transaction, wanted, target))
                .chain(() ->
                        Loops.each(site.nodes(), node -> tombstones.add(transaction, target, node, ABANDONED_AFTER)));
    }

    private static boolean isFork(NewRepository wanted) {
        return wanted.lineage().networkId() != null;
    }

    /** If the transaction did commit and only its answer was lost, there are no tombstones, and this does nothing. */
    private Uni<Void> removeDirectories(ReplicaTarget target) {
        return database.transaction(transaction -> directories.removeNow(transaction, target.id(), target.version()));
    }

    /** Returns the nodes that hold the objects. Fails unless they are a majority. */
    private Uni<List<String>> placeOnMajority(NewPlacement site, Function<String, Uni<Stamp>> place) {
        FanOut<Stamp> copies =
                FanOut.ask(site.nodes().stream().filter(membership::healthy).toList(), place);
        RepositoryId id = site.target().id();
        return copies.all().map(tally -> {
            List<String> holders =
                    site.nodes().stream().filter(tally.answers()::containsKey).toList();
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
        return when(isFork(wanted), () -> deleted.removeUnfinished(transaction, id))
                .chain(() -> loader.register(transaction, wanted, new NewPlacement(site.target(), holders), history))
                .call(() -> replicas.assign(transaction, id, others, -1))
                .call(() -> Loops.each(
                        site.nodes(),
                        node -> jobs.ensureQueued(transaction, ReplicaJobs.replication(id, node), Duration.ZERO)))
                .call(() -> directories.cancelRemovals(transaction, id).invoke(safe -> {
                    if (!safe.containsAll(holders)) {
                        throw Cause.UNAVAILABLE.because(
                                "Making the repository took too long, it was purged, or one of its nodes was forgotten. Try again.");
                    }
                }));
    }
}

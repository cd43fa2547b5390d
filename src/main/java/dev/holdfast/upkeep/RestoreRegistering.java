package dev.holdfast.upkeep;

import dev.holdfast.catalog.Directories;
import dev.holdfast.catalog.NewRepository;
import dev.holdfast.catalog.Replicas;
import dev.holdfast.catalog.Repository;
import dev.holdfast.catalog.Tombstones;
import dev.holdfast.db.Database;
import dev.holdfast.db.Loops;
import dev.holdfast.db.Sql;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.nodes.Membership;
import dev.holdfast.problem.Cause;
import dev.holdfast.problem.QuietLog;
import dev.holdfast.replicas.Failures;
import dev.holdfast.replicas.Founding.Site;
import dev.holdfast.replicas.Gathering;
import dev.holdfast.replicas.Loading;
import dev.holdfast.replicas.Readying;
import dev.holdfast.replicas.Replication;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Stamp;
import dev.holdfast.storage.Storages;
import dev.holdfast.storage.Target;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;

/**
 * Takes an unpacked backup to a majority of its nodes, and only then into the catalog. Its directories are made under
 * tombstones, which the commit takes back: whatever fails or crashes before that, they are removed.
 */
@Singleton
class RestoreRegistering {
    private static final Duration ABANDONED_AFTER = Duration.ofDays(1);

    private final QuietLog quiet = new QuietLog(RestoreRegistering.class);
    private final Database database;
    private final Tombstones tombstones;
    private final Directories directories;
    private final Replicas replicas;
    private final Loading loading;
    private final Jobs jobs;
    private final Storages storages;
    private final Membership membership;

    RestoreRegistering(
            Database database,
            Tombstones tombstones,
            Directories directories,
            Replicas replicas,
            Loading loading,
            Jobs jobs,
            Storages storages,
            Membership membership) {
        this.database = database;
        this.tombstones = tombstones;
        this.directories = directories;
        this.replicas = replicas;
        this.loading = loading;
        this.jobs = jobs;
        this.storages = storages;
        this.membership = membership;
    }

    /** {@code moveIn} puts this node's replica in its place. */
    Uni<Repository> run(NewRepository wanted, Site site, Uni<?> moveIn, Loading.Source history) {
        Target target = site.target();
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
                .call(repository -> Gathering.ask(
                                site.nodes(), node -> storages.of(node).call(new Readying.Ready(repository.target())))
                        .until(tally -> tally.waiting().stream().noneMatch(membership::healthy)));
    }

    /** Gives the nodes that hold the objects. */
    private Uni<List<String>> spread(Site site) {
        String self = membership.self();
        List<String> others = site.nodes().stream()
                .filter(node -> !node.equals(self) && membership.healthy(node))
                .toList();
        return Gathering.ask(
                        others,
                        node -> storages.run(node, new RestoreSeeding.SeedRestored(site.target(), self), Stamp.class))
                .all()
                .map(tally -> {
                    List<String> holders = site.nodes().stream()
                            .filter(node -> node.equals(self) || tally.answers().containsKey(node))
                            .toList();
                    if (holders.size() <= site.nodes().size() / 2) {
                        throw Failures.mostTelling(
                                site.target().id(), tally.failures().values());
                    }
                    return holders;
                });
    }

    /** Each replica writes its refs by converging. Its job sees to that, should it take longer than the answer waits. */
    private Uni<Repository> commit(
            Sql transaction, NewRepository wanted, Site site, List<String> holders, Loading.Source history) {
        RepositoryId id = site.target().id();
        List<String> others =
                site.nodes().stream().filter(node -> !holders.contains(node)).toList();
        return loading.register(transaction, wanted, new Site(site.target(), holders), history)
                .call(() -> replicas.assign(transaction, id, others, -1))
                .call(() -> Loops.each(
                        site.nodes(), node -> jobs.cover(transaction, Replication.job(id, node), Duration.ZERO)))
                .call(() -> directories.reprieve(transaction, id).invoke(safe -> {
                    if (!safe.containsAll(holders)) {
                        throw Cause.UNAVAILABLE.because(
                                "The restore took too long, or one of its nodes was forgotten. Try again.");
                    }
                }));
    }
}

package dev.holdfast.replication.create;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.model.Actors;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Version;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.FanOut;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.replication.FreshReplicas;
import dev.holdfast.replication.ReplicaFailures;
import dev.holdfast.replication.ReplicaJobs;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.ReplicasTable;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.events.EventType;
import dev.holdfast.store.events.EventsTable;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.nodes.Node;
import dev.holdfast.store.receipts.Idempotency;
import dev.holdfast.store.receipts.IdempotencyKey;
import dev.holdfast.store.refs.GenerationsTable;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Singleton;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Creates repositories: chooses an ID and nodes, and writes the catalog's rows. {@link HistoryLoader} builds on it. */
@Singleton
public class RepositoryCreator implements Storage.CallHandler<RepositoryCreator.IsOccupied, Boolean> {
    private static final String DEFAULT_BRANCH = "main";

    private final Database database;
    private final Catalog catalog;
    private final ReplicasTable replicas;
    private final GenerationsTable generations;
    private final EventsTable events;
    private final Membership membership;
    private final NodeLoads loads;
    private final ClusterStorage storages;
    private final DiskWorkers workers;
    private final Disk disk;
    private final JobQueue jobs;
    private final Idempotency idempotency;

    RepositoryCreator(
            Database database,
            Catalog catalog,
            ReplicasTable replicas,
            GenerationsTable generations,
            EventsTable events,
            Membership membership,
            NodeLoads loads,
            ClusterStorage storages,
            DiskWorkers workers,
            Disk disk,
            JobQueue jobs,
            Idempotency idempotency) {
        this.database = database;
        this.catalog = catalog;
        this.replicas = replicas;
        this.generations = generations;
        this.events = events;
        this.membership = membership;
        this.loads = loads;
        this.storages = storages;
        this.workers = workers;
        this.disk = disk;
        this.jobs = jobs;
        this.idempotency = idempotency;
    }

    /** Asks whether a node has anything at a path. */
    @Storage.WireName("IsOccupied")
    public record IsOccupied(String replicaPath) implements Storage.Call<Boolean> {}

    /** Where a new repository goes: an unused ID with its first version, and the nodes for its replicas. A majority has just answered. */
    public record NewPlacement(ReplicaTarget target, List<String> nodes) {}

    @Override
    public Uni<Boolean> handle(IsOccupied call) {
        return workers.call(() -> {
            disk.requirePresent();
            return Files.exists(disk.directory(call.replicaPath()), LinkOption.NOFOLLOW_LINKS);
        });
    }

    /** Creates an empty repository. The row comes before the directories, so the loser of a race for the name leaves none. */
    public Uni<Repository> create(NewRepository wanted, @Nullable IdempotencyKey key) {
        return site(wanted)
                .chain(site -> database.transaction(transaction -> register(transaction, wanted, site)
                                .call(repository -> idempotency.store(transaction, key, repository)))
                        .call(repository -> storages.ask(site.nodes(), new FreshReplicas.Ready(repository.target()))));
    }

    Uni<NewPlacement> site(NewRepository wanted) {
        return members(wanted.name().virtualStorage()).chain(members -> {
            List<String> eligible = members.stream()
                    .filter(node -> !node.draining())
                    .map(Node::name)
                    .toList();
            if (eligible.isEmpty()) {
                throw Cause.UNAVAILABLE.because(
                        "Every node of this virtual storage is draining. Add a node, or stop draining one.");
            }
            return loads.choose(eligible, wanted.replicationFactor()).chain(nodes -> site(wanted, nodes, members));
        });
    }

    /** As {@link #site(NewRepository)}, on nodes that the caller has chosen. */
    Uni<NewPlacement> siteOn(NewRepository wanted, List<String> nodes) {
        return members(wanted.name().virtualStorage()).chain(members -> site(wanted, nodes, members));
    }

    private Uni<NewPlacement> site(NewRepository wanted, List<String> nodes, List<Node> members) {
        List<String> healthy =
                members.stream().map(Node::name).filter(membership::healthy).toList();
        return unusedId(nodes, healthy).map(id -> new NewPlacement(firstTarget(id, wanted), nodes));
    }

    /** Writes the repository into the catalog, and records that the site's nodes hold the site's version. */
    Uni<Repository> register(Sql transaction, NewRepository wanted, NewPlacement site) {
        RepositoryId id = site.target().id();
        Version version = site.target().version();
        JsonObject name = wanted.name().toJson();
        String actor = Objects.requireNonNullElse(wanted.actor(), Actors.UNKNOWN);
        JobKey assignment = ReplicaJobs.assignment(id);
        boolean tooFew = membership.clustered() && site.nodes().size() < wanted.replicationFactor();
        return catalog.insert(transaction, wanted, site.target())
                .call(() -> Loops.pipelined(List.of(
                        generations.issue(transaction, id, version),
                        replicas.assign(transaction, id, site.nodes(), version.generation()),
                        events.record(transaction, EventType.REPOSITORY_CREATED, id, actor, name))))
                .call(() -> when(tooFew, () -> jobs.ensureQueued(transaction, assignment, Duration.ZERO)));
    }

    private Uni<List<Node>> members(String virtualStorage) {
        Uni<? extends Collection<Node>> all =
                membership.clustered() ? membership.refresh() : just(membership.members());
        return all.map(nodes -> {
            List<Node> members = nodes.stream()
                    .filter(node -> node.virtualStorage().equals(virtualStorage))
                    .toList();
            if (members.isEmpty()) {
                throw Input.invalid(
                        "virtual_storage", "must be that of a node, and no node belongs to \"" + virtualStorage + "\"");
            }
            return members;
        });
    }

    /** Skips IDs whose directories exist, as on a disk that comes from another installation. */
    private Uni<RepositoryId> unusedId(List<String> chosen, List<String> healthy) {
        return Multi.createBy()
                .repeating()
                .uni(() -> catalog.nextId()
                        .chain(id -> occupied(id, chosen, healthy)
                                .map(occupied -> Optional.of(id).filter(unused -> !occupied))))
                .whilst(Optional::isEmpty)
                .collect()
                .last()
                .map(Optional::orElseThrow);
    }

    private Uni<Boolean> occupied(RepositoryId id, List<String> chosen, List<String> healthy) {
        IsOccupied question = new IsOccupied(Repository.replicaPath(id));
        FanOut<Boolean> asked = FanOut.ask(healthy, node -> storages.of(node).call(question));
        return asked.all().map(tally -> {
            if (chosen.stream().filter(tally.answers()::containsKey).count() <= chosen.size() / 2) {
                throw tally.failures().isEmpty()
                        ? Cause.UNAVAILABLE.because(
                                "Too few nodes are healthy to hold a new repository. See GET /api/v1/nodes.")
                        : ReplicaFailures.mostTelling(id, tally.failures().values());
            }
            return tally.answers().containsValue(true);
        });
    }

    private static ReplicaTarget firstTarget(RepositoryId id, NewRepository wanted) {
        long origin = Version.newNonce();
        String branch = Objects.requireNonNullElse(wanted.defaultBranch(), DEFAULT_BRANCH);
        return new ReplicaTarget(id, origin, Repository.replicaPath(id), new Version(0, origin), branch);
    }
}

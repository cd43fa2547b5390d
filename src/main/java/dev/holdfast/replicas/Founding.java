package dev.holdfast.replicas;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.NewRepository;
import dev.holdfast.catalog.Replicas;
import dev.holdfast.catalog.Repository;
import dev.holdfast.db.Database;
import dev.holdfast.db.Loops;
import dev.holdfast.db.Sql;
import dev.holdfast.events.EventType;
import dev.holdfast.events.Events;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.nodes.Membership;
import dev.holdfast.nodes.Node;
import dev.holdfast.problem.Cause;
import dev.holdfast.problem.Input;
import dev.holdfast.reflog.Generations;
import dev.holdfast.storage.Disk;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Storages;
import dev.holdfast.storage.Target;
import dev.holdfast.storage.Version;
import dev.holdfast.storage.Workers;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Brings repositories into the catalog: new ones, and those that adoption and restore bring with their history. */
@Singleton
public class Founding implements Storage.CallHandler<Founding.IsOccupied, Boolean> {
    private static final String DEFAULT_BRANCH = "main";

    private final Database database;
    private final Catalog catalog;
    private final Replicas replicas;
    private final Generations generations;
    private final Events events;
    private final Membership membership;
    private final NodeLoads loads;
    private final Storages storages;
    private final Workers workers;
    private final Disk disk;
    private final Jobs jobs;

    Founding(
            Database database,
            Catalog catalog,
            Replicas replicas,
            Generations generations,
            Events events,
            Membership membership,
            NodeLoads loads,
            Storages storages,
            Workers workers,
            Disk disk,
            Jobs jobs) {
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
    }

    /** Asks whether a node has anything at a path. */
    @Storage.WireName("IsOccupied")
    public record IsOccupied(String replicaPath) implements Storage.Call<Boolean> {
        @Override
        public Class<Boolean> answerType() {
            return Boolean.class;
        }
    }

    /** An unused ID at generation 0, and the nodes for its replicas, of which a majority has just answered. */
    public record Site(Target target, List<String> nodes) {}

    @Override
    public Class<IsOccupied> type() {
        return IsOccupied.class;
    }

    @Override
    public Uni<Boolean> handle(IsOccupied call) {
        return workers.call(() -> {
            disk.requirePresent();
            return Files.exists(disk.directory(call.replicaPath()), LinkOption.NOFOLLOW_LINKS);
        });
    }

    /** Creates an empty repository. The row comes before the directories, so the loser of a race for the name leaves none. */
    public Uni<Repository> create(NewRepository wanted) {
        return site(wanted)
                .chain(site -> database.transaction(transaction -> register(transaction, wanted, site))
                        .call(repository -> Gathering.ask(
                                        site.nodes(),
                                        node -> storages.of(node).call(new Readying.Ready(repository.target())))
                                .until(tally -> tally.waiting().stream().noneMatch(membership::healthy))));
    }

    public Uni<Site> site(NewRepository wanted) {
        return members(wanted.name().virtualStorage()).chain(members -> {
            List<String> open = members.stream()
                    .filter(node -> !node.draining())
                    .map(Node::name)
                    .toList();
            if (open.isEmpty()) {
                throw Cause.UNAVAILABLE.because(
                        "Every node of this virtual storage is draining. Add a node, or stop draining one.");
            }
            List<String> healthy =
                    members.stream().map(Node::name).filter(membership::healthy).toList();
            return loads.choose(open, wanted.replicationFactor())
                    .chain(nodes -> unusedId(nodes, healthy).map(id -> new Site(origin(id, wanted), nodes)));
        });
    }

    /** Writes the repository into the catalog at the site's version, which the site's nodes are taken to hold. */
    public Uni<Repository> register(Sql transaction, NewRepository wanted, Site site) {
        Target target = site.target();
        return catalog.insert(transaction, wanted, target)
                .call(() -> Loops.pipelined(List.of(
                        generations.issue(transaction, target.id(), target.version()),
                        replicas.assign(
                                transaction,
                                target.id(),
                                site.nodes(),
                                target.version().generation()),
                        events.record(
                                transaction,
                                EventType.REPOSITORY_CREATED,
                                target.id().value(),
                                wanted.name().toJson()))))
                .call(() -> membership.clustered() && site.nodes().size() < wanted.replicationFactor()
                        ? jobs.cover(transaction, Replication.assignmentJob(target.id()), Duration.ZERO)
                        : Uni.createFrom().voidItem());
    }

    private Uni<List<Node>> members(String virtualStorage) {
        Uni<? extends Collection<Node>> all =
                membership.clustered() ? membership.refresh() : Uni.createFrom().item(membership.members());
        return all.map(nodes -> nodes.stream()
                        .filter(node -> node.virtualStorage().equals(virtualStorage))
                        .toList())
                .invoke(members -> {
                    if (members.isEmpty()) {
                        throw Input.invalid(
                                "virtual_storage",
                                "must be that of a node, and no node belongs to \"" + virtualStorage + "\"");
                    }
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
        return Gathering.ask(healthy, node -> storages.of(node).call(question))
                .all()
                .map(tally -> {
                    if (chosen.stream().filter(tally.answers()::containsKey).count() <= chosen.size() / 2) {
                        throw tally.failures().isEmpty()
                                ? Cause.UNAVAILABLE.because(
                                        "Too few nodes are healthy to hold a new repository. See GET /api/v1/nodes.")
                                : Failures.mostTelling(id, tally.failures().values());
                    }
                    return tally.answers().containsValue(true);
                });
    }

    private static Target origin(RepositoryId id, NewRepository wanted) {
        long origin = Version.newNonce();
        return new Target(
                id,
                origin,
                Repository.replicaPath(id),
                new Version(0, origin),
                Objects.requireNonNullElse(wanted.defaultBranch(), DEFAULT_BRANCH));
    }
}

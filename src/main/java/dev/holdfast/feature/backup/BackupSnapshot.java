package dev.holdfast.feature.backup;

import static dev.holdfast.platform.async.Unis.failIf;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.Converger;
import dev.holdfast.replication.ObjectPuller;
import dev.holdfast.replication.ReplicaFailures;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.pins.PinQueries;
import dev.holdfast.store.pins.PinRecords;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.store.rules.RulesTable;
import dev.holdfast.write.prepare.DeletedForks;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The first step of a backup. It writes a repository's rules, refs and pins, as of one moment, into a manifest on this node's disk, and brings
 * their objects into this node's replica. The manifest is a file so that a slow client never holds a transaction open.
 */
@Singleton
class BackupSnapshot {
    private static final int PAGE = 10_000;

    private final Database database;
    private final Catalog catalog;
    private final RulesTable rules;
    private final RefsTable refs;
    private final PinRecords pinRecords;
    private final PinQueries pins;
    private final Converger converger;
    private final ObjectPuller puller;
    private final DeletedForks deletedForks;
    private final Membership membership;
    private final DiskWorkers workers;
    private final Disk disk;

    BackupSnapshot(
            Database database,
            Catalog catalog,
            RulesTable rules,
            RefsTable refs,
            PinRecords pinRecords,
            PinQueries pins,
            Converger converger,
            ObjectPuller puller,
            DeletedForks deletedForks,
            Membership membership,
            DiskWorkers workers,
            Disk disk) {
        this.database = database;
        this.catalog = catalog;
        this.rules = rules;
        this.refs = refs;
        this.pinRecords = pinRecords;
        this.pins = pins;
        this.converger = converger;
        this.puller = puller;
        this.deletedForks = deletedForks;
        this.membership = membership;
        this.workers = workers;
        this.disk = disk;
    }

    /** Returns the repository as it was at the moment of the snapshot. */
    Uni<Repository> take(RepositoryId id, Path manifest) {
        return writeManifest(id, manifest).call(this::fetchObjects).map(Placement::repository);
    }

    private Uni<Placement> writeManifest(RepositoryId id, Path manifest) {
        return database.snapshot(view -> catalog.placement(view, id)
                .call(placement -> append(manifest, List.of(placement.repository()), BackupManifest::head))
                .call(() -> rules.list(view, id).call(all -> append(manifest, all, BackupManifest::rule)))
                .call(() -> Loops.pages(
                        after -> refs.list(view, id, "", after, PAGE),
                        RefsTable.Ref::name,
                        page -> append(manifest, page, BackupManifest::ref)))
                .call(() -> Loops.pages(
                        after -> pinRecords.list(view, id, after, PAGE),
                        pin -> pin.sha() + pin.ownership().owner(),
                        page -> append(manifest, page, BackupManifest::pin))));
    }

    private <T> Uni<Path> append(Path manifest, List<T> items, Function<T, String> line) {
        return workers.call(() -> {
            byte[] lines =
                    items.stream().map(line).collect(Collectors.joining()).getBytes(UTF_8);
            // Only full pages are checked, so that a disk which is down to its reserve can still give a small backup.
            if (items.size() == PAGE) {
                disk.requireRoom(lines.length);
            }
            return Files.write(manifest, lines, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        });
    }

    /**
     * The commit of an unwritten pin may so far exist only in a fork, or on another replica. Such a commit travels from the fork to
     * the replicas, so asking the forks first and the replicas second cannot miss it.
     */
    private Uni<Void> fetchObjects(Placement placement) {
        RepositoryId id = placement.id();
        return catchUp(placement)
                .chain(() -> pins.awaited(database, id))
                .call(() -> copyFromForks(placement))
                .chain(shas -> copyFromReplicas(id, shas));
    }

    /** A replica that was given up meanwhile cannot converge, and seldom needs to. The backup fails later if an object is lacking. */
    private Uni<Void> catchUp(Placement placement) {
        return converger
                .reach(placement.target())
                .onFailure()
                .recoverWithUni(failure -> catalog.placement(placement.id())
                        .chain(now -> failIf(now.on(membership.self()).isPresent(), () -> failure)));
    }

    private Uni<?> copyFromForks(Placement into) {
        return pinRecords
                .commitsByFork(database, into.id())
                .call(all -> Loops.each(all.entrySet(), fork -> copyFromFork(fork.getKey(), fork.getValue(), into)));
    }

    private Uni<Void> copyFromFork(RepositoryId fork, List<Sha> shas, Placement into) {
        return catalog.placement(fork)
                .chain(source -> {
                    List<String> nodes = source.primaries(membership::healthy);
                    return nodes.isEmpty()
                            ? ReplicaFailures.mostTelling(fork, List.of()).<Void>uni()
                            : puller.from(nodes.get(0), source.target(), into.target(), shas);
                })
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithUni(() -> deletedForks.fromEach(
                        fork, left -> puller.from(left.node(), left.source(), into.target(), shas)));
    }

    /** Catches up once more first, since a pin may have been written after the snapshot. */
    private Uni<Void> copyFromReplicas(RepositoryId id, List<Sha> shas) {
        return catalog.placement(id).call(this::catchUp).chain(now -> puller.fromEveryHealthyPeer(now, shas));
    }
}

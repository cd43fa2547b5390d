package dev.holdfast.feature.adoption;

import static dev.holdfast.platform.async.Unis.block;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.uncancellable;
import static dev.holdfast.platform.async.Unis.whenPresent;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.adopt.Alternates;
import dev.holdfast.disk.adopt.BareRepository;
import dev.holdfast.disk.adopt.PackSource;
import dev.holdfast.feature.recovery.VerificationJob;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.async.KeyedQueue;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.store.catalog.ExpectedDirectories;
import dev.holdfast.store.catalog.ForkNetwork;
import dev.holdfast.store.catalog.Lineage;
import dev.holdfast.store.catalog.PoolMembers;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.jobs.JobQueue;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Puts the members of an object pool into one fork network. A repository that lends objects and is adopted itself belongs to it too.
 *
 * <p>A pool is known by its disk and its path, so only this node adopts its members. They take turns: each finds the network and the packs
 * of those before it. If another pool comes to lie at the same path, its members join the same network. That reveals nothing, because a
 * member links only what its own refs reach.
 */
@Singleton
class PoolNetworks {
    /** How many relatives are searched for packs. */
    private static final int MAX_RELATIVES = 256;

    private final Database database;
    private final PoolMembers members;
    private final ForkNetwork networks;
    private final ExpectedDirectories directories;
    private final JobQueue jobs;
    private final DiskWorkers workers;
    private final Disk disk;
    private final String self;
    private final KeyedQueue<UUID> turns = new KeyedQueue<>();

    PoolNetworks(
            Database database,
            PoolMembers members,
            ForkNetwork networks,
            ExpectedDirectories directories,
            JobQueue jobs,
            DiskWorkers workers,
            Disk disk,
            Membership membership) {
        this.database = database;
        this.members = members;
        this.networks = networks;
        this.directories = directories;
        this.jobs = jobs;
        this.workers = workers;
        this.disk = disk;
        this.self = membership.self();
    }

    /**
     * Whom a directory that is being adopted is related to.
     *
     * @param poolKey empty if it borrows nothing
     * @param networkKey that of the network which it joins, or empty if it is the first of its pool
     */
    record Kinship(
            Alternates lenders,
            Optional<UUID> poolKey,
            Lineage lineage,
            Optional<Long> networkKey,
            List<PackSource> relatives) {}

    /** The pool of a directory. One that borrows nothing counts as its own pool, since it may be a lender. */
    private record Pool(Alternates lenders, String path, UUID key) {}

    /** Runs the adoption of a directory, up to its commit, while no other member of its pool is being adopted. No thread waits for that. */
    <T> Uni<T> inTurn(String replicaPath, String virtualStorage, Function<Kinship, Uni<T>> adoption) {
        return workers.call(() -> poolOf(replicaPath))
                .chain(pool -> uncancellable(turns.run(
                        pool.key(), () -> kinship(virtualStorage, pool).chain(adoption::apply))));
    }

    /** Records the new repository's pool, in the transaction that adds the repository. */
    Uni<Void> record(Sql transaction, Kinship kinship, RepositoryId id) {
        return whenPresent(kinship.poolKey(), key -> members.add(transaction, key, id));
    }

    private Pool poolOf(String replicaPath) throws IOException {
        Path directory = BareRepository.locate(disk, replicaPath).toRealPath();
        Alternates lenders = Alternates.of(directory);
        String path = disk.root()
                .toRealPath()
                .relativize(lenders.pool().orElse(directory))
                .toString();
        return new Pool(lenders, path, UUID.nameUUIDFromBytes((disk.identity() + path).getBytes(UTF_8)));
    }

    private Uni<Kinship> kinship(String virtualStorage, Pool pool) {
        Optional<UUID> key = pool.lenders().pool().map(unused -> pool.key());
        Kinship first = new Kinship(pool.lenders(), key, new Lineage(null, null), Optional.empty(), List.of());
        Function<Repository, Uni<Kinship>> joining = relative -> networks.key(database, relative)
                .chain(networkKey -> withRelatives(relative)
                        .map(relatives -> new Kinship(
                                pool.lenders(),
                                key,
                                new Lineage(null, relative.networkId()),
                                Optional.of(networkKey),
                                relatives)));
        return anyRelative(virtualStorage, pool)
                .chain(known -> known.map(joining).orElse(just(first)));
    }

    /** The pool itself, if it has been adopted, or else one of its members. */
    private Uni<Optional<Repository>> anyRelative(String virtualStorage, Pool pool) {
        return directories
                .owner(database, virtualStorage, pool.path())
                .chain(lender -> lender.isPresent() ? just(lender) : members.any(database, pool.key()));
    }

    /** The known one comes last: it may be deleted, and damage to a shared file is reported for the first that has it. */
    private Uni<List<PackSource>> withRelatives(Repository known) {
        return networks.relativesOn(database, known, self, 0, MAX_RELATIVES)
                .map(others -> Stream.concat(others.stream(), Stream.of(known))
                        .map(relative -> new PackSource(disk.directory(relative.replicaPath()), () -> verify(relative)))
                        .toList());
    }

    /** Blocks. Verification repairs whichever file is damaged, and has the other replicas that link it checked. */
    private void verify(Repository relative) {
        block(jobs.enqueue(database, VerificationJob.job(relative.id()), Duration.ZERO));
    }
}

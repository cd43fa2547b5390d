package dev.holdfast.feature.adoption;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.whenPresent;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.Disk;
import dev.holdfast.disk.adopt.AlternatesChain;
import dev.holdfast.disk.adopt.RelativeReplica;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.replication.DamageReports;
import dev.holdfast.store.catalog.ExpectedDirectories;
import dev.holdfast.store.catalog.ForkNetwork;
import dev.holdfast.store.catalog.Lineage;
import dev.holdfast.store.catalog.PoolMembers;
import dev.holdfast.store.catalog.Repository;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOFunction;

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
    private final DamageReports damage;
    private final Disk disk;
    private final String self;

    /** For each pool with an adoption under way, the end of the turn that was asked for last. */
    private final Map<UUID, CompletableFuture<Void>> lastTurns = new ConcurrentHashMap<>();

    PoolNetworks(
            Database database,
            PoolMembers members,
            ForkNetwork networks,
            ExpectedDirectories directories,
            DamageReports damage,
            Disk disk,
            Membership membership) {
        this.database = database;
        this.members = members;
        this.networks = networks;
        this.directories = directories;
        this.damage = damage;
        this.disk = disk;
        this.self = membership.self();
    }

    /**
     * Whom a directory that is being adopted is related to.
     *
     * @param poolKey empty if it borrows nothing
     */
    record Kinship(AlternatesChain lenders, Optional<UUID> poolKey, Lineage lineage, List<RelativeReplica> relatives) {}

    /** Blocks. Runs the adoption of a directory, up to its commit, while no other member of its pool is being adopted. */
    <T> T inTurn(Path directory, String virtualStorage, IOFunction<Kinship, T> adoption) throws IOException {
        AlternatesChain lenders = AlternatesChain.of(directory);
        String pool = disk.root()
                .toRealPath()
                .relativize(lenders.pool().orElse(directory.toRealPath()))
                .toString();
        UUID key = UUID.nameUUIDFromBytes((disk.identity() + pool).getBytes(UTF_8));
        CompletableFuture<Void> turn = new CompletableFuture<>();
        Optional.ofNullable(lastTurns.put(key, turn)).ifPresent(CompletableFuture::join);
        try {
            Optional<Repository> known =
                    anyRelative(virtualStorage, pool, key).await().indefinitely();
            Lineage lineage = new Lineage(null, known.map(Repository::networkId).orElse(null));
            List<RelativeReplica> relatives = known.map(this::withRelatives).orElse(List.of());
            return adoption.apply(new Kinship(lenders, lenders.pool().map(unused -> key), lineage, relatives));
        } finally {
            lastTurns.remove(key, turn);
            turn.complete(null);
        }
    }

    /** Records the new repository's pool, in the transaction that adds the repository. */
    Uni<Void> record(Sql transaction, Kinship kinship, RepositoryId id) {
        return whenPresent(kinship.poolKey(), key -> members.add(transaction, key, id));
    }

    /** The pool itself, if it has been adopted, or else one of its members. */
    private Uni<Optional<Repository>> anyRelative(String virtualStorage, String pool, UUID key) {
        return directories
                .owner(database, virtualStorage, pool)
                .chain(lender -> lender.isPresent() ? just(lender) : members.any(database, key));
    }

    private List<RelativeReplica> withRelatives(Repository known) {
        List<Repository> others = networks.relativesOn(database, known, self, 0, MAX_RELATIVES)
                .await()
                .indefinitely();
        return Stream.concat(Stream.of(known), others.stream())
                .map(relative -> new RelativeReplica(
                        disk.directory(relative.replicaPath()), finding -> report(relative.id(), finding)))
                .toList();
    }

    private void report(RepositoryId id, String finding) {
        damage.report(id, new Damage(ReplicaState.CORRUPT, id, finding)).await().indefinitely();
    }
}

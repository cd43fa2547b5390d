package dev.holdfast.feature.deletion;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.peer.Membership;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.ReplicaFailures;
import dev.holdfast.replication.repair.SoundCopyCheck;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.DeletedRepositoriesTable;
import dev.holdfast.store.catalog.ExpectedDirectories;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.catalog.TombstonesTable.Tombstone;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * The check that a verified copy of a repository remains, before one of its directories is removed.
 *
 * <p>A tombstone may be old, and its directory may have become the last good copy meanwhile. So the verification that allowed the
 * tombstone is trusted only for an hour, and only if this node has not restarted since.
 */
@Singleton
class RemainingCopies {
    private static final Duration TRUSTED_FOR = Duration.ofHours(1);

    private final long startedAt = System.nanoTime();
    private final Database database;
    private final Catalog catalog;
    private final DeletedRepositoriesTable deleted;
    private final ExpectedDirectories directories;
    private final TombstonesTable tombstones;
    private final SoundCopyCheck soundCopyCheck;
    private final Membership membership;
    private final String virtualStorage;

    RemainingCopies(
            Database database,
            Catalog catalog,
            DeletedRepositoriesTable deleted,
            ExpectedDirectories directories,
            TombstonesTable tombstones,
            SoundCopyCheck soundCopyCheck,
            Membership membership,
            Settings settings) {
        this.database = database;
        this.catalog = catalog;
        this.deleted = deleted;
        this.directories = directories;
        this.tombstones = tombstones;
        this.soundCopyCheck = soundCopyCheck;
        this.membership = membership;
        this.virtualStorage = settings.node().virtualStorage();
    }

    /** Tells whether the directory's repository exists or may come back. If so, fails unless another copy passes verification. */
    Uni<Boolean> requireIfNeeded(Tombstone tombstone) {
        return repository(tombstone)
                .call(found -> whenPresent(found, placement -> requireOneVerified(placement, tombstone)))
                .map(Optional::isPresent);
    }

    /** The repository that the directory is a copy of, if there still is one. */
    private Uni<Optional<Placement>> repository(Tombstone tombstone) {
        return database.transaction(transaction -> deleted.placementUnlessFinal(transaction, tombstone.id()))
                .chain(own -> own.isPresent() ? just(own) : successor(tombstone));
    }

    /** The repository that was made by adopting another node's copy at the same path. */
    private Uni<Optional<Placement>> successor(Tombstone tombstone) {
        return directories
                .owner(database, virtualStorage, tombstone.replicaPath())
                .chain(owner -> owner.isEmpty()
                        ? just(Optional.<Placement>empty())
                        : catalog.placement(owner.get().id()).map(Optional::of))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithItem(Optional.empty());
    }

    /** One verified copy is enough. Waiting for more would keep this node from taking the place of a lost replica. */
    private Uni<?> requireOneVerified(Placement placement, Tombstone tombstone) {
        Duration running = Duration.ofNanos(System.nanoTime() - startedAt);
        return tombstones
                .decidedAt(database, tombstone, Collections.min(List.of(running, TRUSTED_FOR)))
                .chain(since -> verifyAny(placement, since))
                .onFailure()
                .transform(failure -> Cause.UNAVAILABLE.because("No current replica of repository " + placement.id()
                        + " answers and passes verification, so the node " + tombstone.node() + " keeps its old copy. "
                        + Problem.of(failure).detail()));
    }

    private Uni<Storage.Done> verifyAny(Placement placement, Instant since) {
        Uni<Storage.Done> verified =
                ReplicaFailures.mostTelling(placement.id(), List.of()).uni();
        for (String node : candidates(placement)) {
            verified = verified.onFailure().recoverWithUni(() -> soundCopyCheck.require(node, placement.id(), since));
        }
        return verified;
    }

    /** The nodes to ask, best first. Among equals the most recently verified comes first, as it may need no new verification. */
    private List<String> candidates(Placement placement) {
        return placement.replicas().stream()
                .filter(replica ->
                        placement.isCurrent(replica) && !replica.node().equals(membership.self()))
                .sorted(Comparator.comparing((Replica replica) -> !membership.healthy(replica.node()))
                        .thenComparing(replica -> !replica.assigned())
                        .thenComparing(
                                replica -> Objects.requireNonNullElse(replica.verifiedAt(), Instant.MIN),
                                Comparator.reverseOrder()))
                .map(Replica::node)
                .toList();
    }
}

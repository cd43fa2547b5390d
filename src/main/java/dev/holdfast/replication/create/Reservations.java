package dev.holdfast.replication.create;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.uncancellable;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.store.catalog.TombstonesTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * The places on this node's disk that new repositories are being put into. The {@link RepositoryRegistrar} reserves a place with a
 * tombstone, which is due if the repository is given up. Work that has begun cannot be stopped, so the removal must wait for it. Otherwise
 * the directory could appear after its tombstone has gone, and would stay for ever.
 */
@Singleton
public class Reservations {
    private final Map<RepositoryId, Integer> beingFilled = new ConcurrentHashMap<>();
    private final Database database;
    private final TombstonesTable tombstones;
    private final String self;

    Reservations(Database database, TombstonesTable tombstones, Membership membership) {
        this.database = database;
        this.tombstones = tombstones;
        this.self = membership.self();
    }

    /**
     * Runs the work that puts the directory in place, if the place is still reserved for this version. The work is counted before the
     * tombstone is read, and a removal reads the tombstone before the count, so one of the two sees the other.
     */
    public <T> Uni<T> fill(ReplicaTarget target, Supplier<Uni<T>> work) {
        RepositoryId id = target.id();
        return uncancellable(deferred(() -> {
            beingFilled.merge(id, 1, Integer::sum);
            return requireReserved(target).chain(work::get).eventually(() -> {
                beingFilled.computeIfPresent(id, (unused, count) -> count == 1 ? null : count - 1);
            });
        }));
    }

    public boolean isBeingFilled(RepositoryId id) {
        return beingFilled.containsKey(id);
    }

    private Uni<Void> requireReserved(ReplicaTarget target) {
        String detail = "The place of repository " + target.id() + " is no longer reserved. Try again.";
        return tombstones
                .find(database, target.id(), self)
                .map(found -> found.filter(own ->
                        own.version().equals(target.version()) && own.left().toSeconds() > 0))
                .chain(reserved -> failIf(reserved.isEmpty(), () -> Cause.UNAVAILABLE.because(detail)));
    }
}

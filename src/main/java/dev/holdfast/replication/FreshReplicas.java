package dev.holdfast.replication;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.model.Advance;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/** Runs work that must see a certain version of this node's replica. If need be, the replica converges first: the Fresh promise. */
@Singleton
public class FreshReplicas implements Storage.CallHandler<FreshReplicas.Ready, Storage.Done> {
    private final LocalReplicas localReplicas;
    private final DeferredRefs deferredRefs;
    private final Converger converger;
    private final DamageReports reports;
    private final Duration patience;

    FreshReplicas(
            LocalReplicas localReplicas,
            DeferredRefs deferredRefs,
            Converger converger,
            DamageReports reports,
            Settings settings) {
        this.reports = reports;
        this.localReplicas = localReplicas;
        this.deferredRefs = deferredRefs;
        this.converger = converger;
        // This is less than a call's deadline, so that one replica's long copy does not count against the whole node.
        this.patience = settings.storage().timeout().multipliedBy(3).dividedBy(4);
    }

    /** Asks a replica to converge on a version. The answer comes when the replica has reached it. */
    @Storage.WireName("Ready")
    public record Ready(ReplicaTarget target) implements Storage.Call<Storage.Done> {}

    @Override
    public Uni<Storage.Done> handle(Ready ready) {
        return call(ready.target(), replica -> new Storage.Done());
    }

    /** Runs short work, which must not return null. */
    public <T> Uni<T> call(ReplicaTarget target, ReplicaCache.Work<T> work) {
        return callAfter(replica -> deferredRefs.write(replica, target), target, work);
    }

    /** As {@link #call}, for work that reads no refs. The replica need not have written its {@link DeferredRefs}. */
    public <T> Uni<T> callOnObjects(ReplicaTarget target, ReplicaCache.Work<T> work) {
        return callAfter(
                replica -> deferredRefs.lacksOnlyThese(replica, target) || deferredRefs.write(replica, target),
                target,
                work);
    }

    /** Writes the changes that lead to the target's version. A replica that lacks earlier ones too converges instead. */
    public Uni<Storage.Done> apply(Advance advance, ReplicaTarget target) {
        ReplicaCache.Work<Boolean> write = replica -> {
            if (deferredRefs.write(replica, target.at(advance.from()))) {
                replica.advance(advance.from(), target.version(), advance.changes());
            }
            return replica.isAt(target.version());
        };
        return callAfter(write, target, replica -> new Storage.Done());
    }

    /** @param catchUp does what it can without the database, and tells whether the replica is ready for the work. If not, it converges */
    private <T> Uni<T> callAfter(ReplicaCache.Work<Boolean> catchUp, ReplicaTarget target, ReplicaCache.Work<T> work) {
        ReplicaCache.Work<T> withHead = replica -> {
            replica.refs().pointHeadAt(target.defaultBranch());
            return work.run(replica);
        };
        AtomicBoolean begun = new AtomicBoolean();
        Uni<Optional<T>> ifFresh = localReplicas.attempt(target, replica -> {
            begun.set(catchUp.run(replica));
            return begun.get() ? Optional.of(withHead.run(replica)) : Optional.<T>empty();
        });
        // Converging mends a missing directory, a bad stamp or unreadable refs. The second try reports the rest.
        return ifFresh.onFailure(failure -> failure instanceof Damage ? !begun.get() : isOwnIoError(failure))
                .recoverWithItem(Optional.empty())
                .onFailure()
                .call(failure -> reports.report(target.id(), failure))
                .chain(result -> result.map(Uni.createFrom()::item)
                        .orElseGet(() -> converge(target).chain(() -> localReplicas.call(target, withHead))));
    }

    /** Opens a transfer whose output {@code work} writes. */
    public Uni<Multi<Buffer>> stream(ReplicaTarget target, Multi<Buffer> input, LocalReplicas.StreamWork work) {
        return call(target, replica -> replica.refs().visible())
                .map(ready -> localReplicas.stream(target, input, work));
    }

    /** Like {@link #stream}, for work that reads no refs. It spares the replica from loading them after each write. */
    public Uni<Multi<Buffer>> streamObjects(ReplicaTarget target, Multi<Buffer> input, LocalReplicas.StreamWork work) {
        return call(target, OpenReplica::stamp).map(ready -> localReplicas.stream(target, input, work));
    }

    /**
     * Like {@link #stream}, for a client that must not be left in silence. If a damaged index would take long to rebuild, the transfer is
     * refused while another replica can still be tried.
     */
    public Uni<Multi<Buffer>> streamPromptly(ReplicaTarget target, Multi<Buffer> input, LocalReplicas.StreamWork work) {
        return call(target, replica -> {
                    replica.objects().loadIndexes();
                    return replica.refs().visible();
                })
                .map(ready -> localReplicas.stream(target, input, work));
    }

    private static boolean isOwnIoError(Throwable failure) {
        return Problem.is(ErrorCode.UNAVAILABLE).test(failure) && !Problem.blamesNode(failure);
    }

    private Uni<Void> converge(ReplicaTarget target) {
        String detail = "A replica of repository " + target.id() + " is still catching up. Try again shortly.";
        return converger.reach(target).ifNoItem().after(patience).failWith(() -> Cause.UNAVAILABLE.because(detail));
    }
}

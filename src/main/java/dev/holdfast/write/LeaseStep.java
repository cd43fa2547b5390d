package dev.holdfast.write;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.errors.Effect;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.lease.Leases;
import dev.holdfast.store.lease.Leases.Lease;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;

/**
 * The Lease step. If another node holds the lease, the primary asks that node to release it. The primary takes the lease over if the
 * holder is not using it, or if no connection to the holder can be made, as after its death. A holder that is silent keeps the lease
 * until it expires.
 *
 * <p>A holder that was taken for dead may be alive. That does no harm, because Commit lets only one of two writers through.
 */
@Singleton
public class LeaseStep implements Storage.CallHandler<LeaseStep.ReleaseIdleLease, Boolean> {
    private static final Duration BATCH_DEADLINE = Duration.ofSeconds(30);
    private static final Duration WAIT_FOR_HOLDER = Duration.ofMillis(250);

    private final Leases leases;
    private final ClusterStorage storages;

    LeaseStep(Leases leases, ClusterStorage storages) {
        this.leases = leases;
        this.storages = storages;
    }

    /** Asks a node to release a repository's lease, unless a batch is using it. The answer says whether the node is now without it. */
    @Storage.WireName("ReleaseIdleLease")
    public record ReleaseIdleLease(RepositoryId id) implements Storage.Call<Boolean> {
        @Override
        public Duration deadline(Duration ordinary) {
            return WAIT_FOR_HOLDER;
        }
    }

    @Override
    public Uni<Boolean> handle(ReleaseIdleLease call) {
        return leases.releaseIfIdle(call.id());
    }

    Uni<Lease> run(RepositoryId id) {
        // The call passes no breaker, since the circuit to a dead node is soon open.
        return leases.take(
                id,
                BATCH_DEADLINE,
                holder -> storages.callBypassingBreaker(holder, new ReleaseIdleLease(id))
                        .onFailure()
                        .recoverWithItem(LeaseStep::couldNotConnect));
    }

    private static boolean couldNotConnect(Throwable failure) {
        return Problem.blamesNode(failure) && Problem.of(failure).effect() == Effect.NOTHING;
    }
}

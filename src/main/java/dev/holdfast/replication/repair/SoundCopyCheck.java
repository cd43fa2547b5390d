package dev.holdfast.replication.repair;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.FreshReplicas;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;

/** Makes sure that a keeper, a replica that stays, is sound before another copy is given up. Callers share a recent verification. */
@Singleton
public class SoundCopyCheck implements Storage.TransferHandler<SoundCopyCheck.VerifyUnlessRecent> {
    private final Catalog catalog;
    private final ReplicaRepair repair;
    private final FreshReplicas freshReplicas;
    private final ClusterStorage storages;
    private final PeerProtocol protocol;
    private final String self;

    SoundCopyCheck(
            Catalog catalog,
            ReplicaRepair repair,
            FreshReplicas freshReplicas,
            ClusterStorage storages,
            PeerProtocol protocol,
            Membership membership) {
        this.catalog = catalog;
        this.repair = repair;
        this.freshReplicas = freshReplicas;
        this.storages = storages;
        this.protocol = protocol;
        this.self = membership.self();
    }

    /** Asks a node to verify its replica, unless it has since that time, by PostgreSQL's clock. Outputs a {@link Storage.Done}. */
    @Storage.WireName("CheckKeeper")
    public record VerifyUnlessRecent(RepositoryId id, Instant since) implements Storage.Transfer {}

    public static boolean verifiedSince(Replica replica, Instant since) {
        Instant verifiedAt = replica.verifiedAt();
        return replica.state() == ReplicaState.SOUND && verifiedAt != null && verifiedAt.isAfter(since);
    }

    /**
     * Succeeds when the node's replica has been verified since the given time, and still answers from its disk. The failure is never {@code
     * corrupt}, because that would end the caller's job although another replica could be kept instead.
     */
    public Uni<Storage.Done> require(String node, RepositoryId id, Instant since) {
        return storages.run(node, new VerifyUnlessRecent(id, since), Storage.Done.class)
                .onFailure(Problem.is(ErrorCode.CORRUPT))
                .transform(damage -> Cause.UNAVAILABLE.because(
                        "The replica on the node " + node + " failed verification. " + damage.getMessage()));
    }

    @Override
    public Uni<Multi<Buffer>> open(VerifyUnlessRecent check, Multi<Buffer> input) {
        // The first call may only join a verification that began too early.
        Uni<Storage.Done> checked = verifyIfDue(check)
                .chain(() -> verifyIfDue(check))
                .chain(placement -> freshReplicas.call(placement.target(), replica -> new Storage.Done()));
        return just(checked.map(protocol::encode).toMulti());
    }

    private Uni<Placement> verifyIfDue(VerifyUnlessRecent check) {
        return catalog.placement(check.id()).call(placement -> {
            List<String> verified = placement.nodes(replica -> verifiedSince(replica, check.since()));
            return when(!verified.contains(self), () -> repair.verify(check.id()));
        });
    }
}

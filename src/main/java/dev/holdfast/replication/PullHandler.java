package dev.holdfast.replication;

import dev.holdfast.disk.receive.Quota;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Handles the transfer that asks this node's replica to fetch objects. The fetch outlives a caller that gives up, which helps a retry. */
@Singleton
public class PullHandler implements Storage.TransferHandler<PullHandler.Fetch> {
    private final FreshReplicas freshReplicas;
    private final ObjectPuller puller;
    private final PeerProtocol protocol;

    PullHandler(FreshReplicas freshReplicas, ObjectPuller puller, PeerProtocol protocol) {
        this.freshReplicas = freshReplicas;
        this.puller = puller;
        this.protocol = protocol;
    }

    /**
     * Asks {@code target} to fetch {@code wants} from the replica of {@code source} on {@code node}. Outputs a {@link Storage.Done}.
     *
     * @param quotaBytes the repository's quota, if the objects are new to it and must fit
     */
    @Storage.WireName("Fetch")
    public record Fetch(
            ReplicaTarget target,
            List<Sha> wants,
            ReplicaTarget source,
            String node,
            @Nullable Long quotaBytes) implements Storage.Transfer {
        public Fetch(ReplicaTarget target, List<Sha> wants, ReplicaTarget source, String node) {
            this(target, wants, source, node, null);
        }
    }

    @Override
    public Uni<Multi<Buffer>> open(Fetch fetch, Multi<Buffer> input) {
        Quota quota = Quota.of(fetch.quotaBytes());
        return freshReplicas
                .call(fetch.target(), OpenReplica::stamp)
                // A deleted repository cannot converge, and still takes the commits that its pins wait for.
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithNull()
                .map(ready -> puller.from(fetch.node(), fetch.source(), fetch.target(), fetch.wants(), quota)
                        .map(done -> protocol.encode(new Storage.Done()))
                        .toMulti());
    }
}

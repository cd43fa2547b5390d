package dev.holdfast.feature.housekeeping;

import dev.holdfast.disk.repack.Repack;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.FreshReplicas;
import dev.holdfast.replication.RetainedSet;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;

/** One replica's part in housekeeping: the handler of the transfer that runs a {@link Repack}. */
@Singleton
class RepackHandler implements Storage.TransferHandler<RepackHandler.Prune> {
    private final FreshReplicas freshReplicas;
    private final RetainedSet retained;
    private final PeerProtocol protocol;
    private final MeterRegistry metrics;

    RepackHandler(FreshReplicas freshReplicas, RetainedSet retained, PeerProtocol protocol, MeterRegistry metrics) {
        this.freshReplicas = freshReplicas;
        this.retained = retained;
        this.protocol = protocol;
        this.metrics = metrics;
    }

    /** The transfer's output is a {@link Repack.Outcome}. */
    @Storage.WireName("Prune")
    record Prune(ReplicaTarget target, long graceSeconds, Instant requestedAt) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(Prune prune, Multi<Buffer> input) {
        ReplicaTarget target = prune.target();
        return freshReplicas.stream(target, input, (replica, in, out) -> {
            var source = retained.source(target.id(), Duration.ofSeconds(prune.graceSeconds()), prune.requestedAt());
            Repack.Outcome outcome = Repack.prune(replica, target.defaultBranch(), source);
            metrics.counter("holdfast.housekeeping.pruned.objects").increment((double) outcome.pruned());
            out.write(protocol.encode(outcome).getBytes());
        });
    }
}

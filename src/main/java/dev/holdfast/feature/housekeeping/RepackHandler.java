package dev.holdfast.feature.housekeeping;

import dev.holdfast.disk.repack.Repack;
import dev.holdfast.disk.share.NetworkTurns;
import dev.holdfast.disk.share.Relatives;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.FreshReplicas;
import dev.holdfast.replication.LocalRelatives;
import dev.holdfast.replication.LocalReplicas;
import dev.holdfast.replication.RetainedSet;
import dev.holdfast.store.catalog.Catalog;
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
    private final Catalog catalog;
    private final FreshReplicas freshReplicas;
    private final LocalReplicas localReplicas;
    private final LocalRelatives relatives;
    private final RetainedSet retained;
    private final PeerProtocol protocol;
    private final MeterRegistry metrics;

    RepackHandler(
            Catalog catalog,
            FreshReplicas freshReplicas,
            LocalReplicas localReplicas,
            LocalRelatives relatives,
            RetainedSet retained,
            PeerProtocol protocol,
            MeterRegistry metrics) {
        this.catalog = catalog;
        this.freshReplicas = freshReplicas;
        this.localReplicas = localReplicas;
        this.relatives = relatives;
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
        return freshReplicas
                .call(target, replica -> replica.refs().visible())
                .chain(() -> catalog.get(target.id()))
                .chain(relatives::of)
                .map(found -> relatives
                        .inTurn(NetworkTurns.Activity.REPACKING, target, found, latest -> repack(prune, latest))
                        .map(protocol::encode)
                        .toMulti());
    }

    private Uni<Repack.Outcome> repack(Prune prune, Relatives found) {
        ReplicaTarget target = prune.target();
        return localReplicas.transfer(target, replica -> {
            var source = retained.source(target.id(), Duration.ofSeconds(prune.graceSeconds()), prune.requestedAt());
            Repack.Outcome outcome =
                    replica.usage().whileRepacking(() -> Repack.prune(replica, target.defaultBranch(), source, found));
            metrics.counter("holdfast.housekeeping.pruned.objects").increment((double) outcome.pruned());
            return outcome;
        });
    }
}

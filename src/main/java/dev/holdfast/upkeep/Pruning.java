package dev.holdfast.upkeep;

import dev.holdfast.replicas.RetainedSet;
import dev.holdfast.replicas.Serving;
import dev.holdfast.storage.PeerProtocol;
import dev.holdfast.storage.Repack;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Target;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;

/** A replica's part in housekeeping: one {@link Repack}. */
@Singleton
public class Pruning implements Storage.TransferHandler<Pruning.Prune> {
    private final Serving serving;
    private final RetainedSet retained;
    private final PeerProtocol protocol;
    private final MeterRegistry metrics;

    Pruning(Serving serving, RetainedSet retained, PeerProtocol protocol, MeterRegistry metrics) {
        this.serving = serving;
        this.retained = retained;
        this.protocol = protocol;
        this.metrics = metrics;
    }

    /** Its output is a {@link Repack.Outcome}. */
    @Storage.WireName("Prune")
    public record Prune(Target target, long graceSeconds, Instant requestedAt) implements Storage.Transfer {}

    @Override
    public Class<Prune> type() {
        return Prune.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(Prune prune, Multi<Buffer> input) {
        return serving.stream(prune.target(), input, (replica, in, out) -> {
            Repack.Outcome outcome = Repack.prune(
                    replica,
                    prune.target().defaultBranch(),
                    retained.source(
                            prune.target().id(), Duration.ofSeconds(prune.graceSeconds()), prune.requestedAt()));
            metrics.counter("holdfast.housekeeping.pruned.objects").increment((double) outcome.pruned());
            out.write(protocol.encode(outcome).getBytes());
        });
    }
}

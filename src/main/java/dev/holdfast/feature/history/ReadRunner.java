package dev.holdfast.feature.history;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.replication.FreshReplicas;
import dev.holdfast.replication.LocalReplicas;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.OutputStream;
import java.time.Duration;
import org.apache.commons.io.function.IOBiConsumer;
import org.apache.commons.io.function.IOFunction;

/** Runs a read of history on this node's replica. The read gets a transfer's thread, on which it may block, and a {@link ReadContext}. */
@Singleton
public class ReadRunner {
    private final FreshReplicas freshReplicas;
    private final LocalReplicas localReplicas;
    private final PeerProtocol protocol;
    private final Duration timeout;

    ReadRunner(FreshReplicas freshReplicas, LocalReplicas localReplicas, PeerProtocol protocol, Settings settings) {
        this.freshReplicas = freshReplicas;
        this.localReplicas = localReplicas;
        this.protocol = protocol;
        this.timeout = settings.storage().readTimeout();
    }

    /** Opens a transfer whose output is one value. The value is held in memory, so the work must bound its size. */
    public Uni<Multi<Buffer>> answer(ReplicaTarget target, Multi<Buffer> input, IOFunction<ReadContext, Object> work) {
        return answerWithin(timeout, target, input, work);
    }

    /** Like {@link #answer}, for a read that has a time limit of its own. */
    public Uni<Multi<Buffer>> answerWithin(
            Duration time, ReplicaTarget target, Multi<Buffer> input, IOFunction<ReadContext, Object> work) {
        return run(
                new ReadLimit(time),
                target,
                input,
                (read, out) -> out.write(protocol.encode(work.apply(read)).getBytes()));
    }

    /** Like {@link #answerWithin}, but reads the replica at whatever version it has. It never makes the replica converge. */
    public Multi<Buffer> answerAsItIs(
            Duration time, ReplicaTarget target, Multi<Buffer> input, IOFunction<ReadContext, Object> work) {
        ReadLimit limit = new ReadLimit(time);
        return localReplicas.stream(target, input, (replica, in, out) -> {
                    try (ReadContext read = new ReadContext(replica, limit)) {
                        out.write(protocol.encode(work.apply(read)).getBytes());
                    }
                })
                .onCancellation()
                .invoke(limit::cancel);
    }

    /** Opens a transfer whose output the work writes. The time limit begins anew with each write. */
    public Uni<Multi<Buffer>> stream(
            ReplicaTarget target, Multi<Buffer> input, IOBiConsumer<ReadContext, OutputStream> work) {
        return run(new ReadLimit(timeout), target, input, work);
    }

    private Uni<Multi<Buffer>> run(
            ReadLimit limit, ReplicaTarget target, Multi<Buffer> input, IOBiConsumer<ReadContext, OutputStream> work) {
        return freshReplicas
                .streamObjects(target, input, (replica, in, out) -> {
                    try (ReadContext read = new ReadContext(replica, limit)) {
                        work.accept(read, limit.restartedBy(out));
                    }
                })
                .map(output -> output.onCancellation().invoke(limit::cancel));
    }
}

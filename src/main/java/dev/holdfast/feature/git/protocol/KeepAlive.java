package dev.holdfast.feature.git.protocol;

import static dev.holdfast.platform.async.Unis.deferred;

import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The keep-alives of one request: empty packets on the side band, sent while a push or a fetch is silent, so that no proxy takes the
 * connection for dead. The timer runs on the client's node, so no busy thread, disk or peer can hold it up. Thread-safe.
 */
public final class KeepAlive {
    /** Git's own server is silent for at most 5 s. The difference is left for the timer and the network. */
    private static final Duration MAX_SILENCE = Duration.ofSeconds(2);

    private static final Duration CHECK_EVERY = Duration.ofMillis(500);

    private final Vertx vertx;
    private final GitOutput output;
    private final WholePackets packets = new WholePackets();
    /** Null while the side band is not open, because the client would not understand a keep-alive then. */
    private @Nullable Buffer emptyPacket;

    private long bytesPassed;
    private long lastPassedAt = System.nanoTime();

    public KeepAlive(Vertx vertx, GitOutput output) {
        this.vertx = vertx;
        this.output = output;
    }

    /** Runs the timer until the work ends. If the work fails after the answer has begun, the side band tells the client why. */
    public <T> Uni<T> during(Uni<T> work) {
        return deferred(() -> {
            long timer = vertx.setPeriodic(CHECK_EVERY.toMillis(), tick -> sendIfSilent());
            return work.onFailure()
                    .transform(failure -> sendError(Problem.of(failure)))
                    .onTermination()
                    .invoke(() -> stop(timer));
        });
    }

    /** Starts the keep-alives of a push. Only the push's report may follow them. */
    public synchronized void start() {
        emptyPacket = Packets.empty(Packets.DATA);
    }

    /** Writes the answer to a fetch in whole packets, so that a keep-alive fits in wherever the answer pauses. */
    public Uni<Void> relay(Multi<Buffer> answer) {
        return during(output.write(answer.map(this::wholePackets).filter(chunk -> chunk.length() > 0)));
    }

    private synchronized Buffer wholePackets(Buffer chunk) {
        Buffer whole = packets.add(chunk);
        emptyPacket = packets.filler();
        if (whole.length() > 0) {
            notePassed(whole);
        }
        return whole;
    }

    private synchronized void sendIfSilent() {
        if (emptyPacket != null && System.nanoTime() - lastPassedAt >= MAX_SILENCE.toNanos()) {
            send(emptyPacket.copy());
        }
    }

    private synchronized Problem sendError(Problem problem) {
        if (emptyPacket != null && output.bytesWritten() > 0) {
            send(Packets.band(Packets.ERRORS, Buffer.buffer(output.explain("transfer", problem) + "\n")));
        }
        return problem;
    }

    private synchronized void stop(long timer) {
        vertx.cancelTimer(timer);
        emptyPacket = null;
    }

    /** The two counts differ while another thread is still writing a chunk. A packet sent then could land inside that chunk. */
    private void send(Buffer packet) {
        if (output.bytesWritten() == bytesPassed && output.offer(packet)) {
            notePassed(packet);
        }
    }

    private void notePassed(Buffer bytes) {
        bytesPassed += bytes.length();
        lastPassedAt = System.nanoTime();
    }
}

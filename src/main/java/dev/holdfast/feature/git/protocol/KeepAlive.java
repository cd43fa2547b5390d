package dev.holdfast.feature.git.protocol;

import static dev.holdfast.platform.async.Unis.deferred;
import dev.holdfast.feature.git.protocol.WholePackets;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.ProblemResponses;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Sends an empty packet on the side band while a push or a fetch has nothing else to say, so that no proxy takes it for dead. It
 * runs on the client's node, so it goes on whichever thread, disk or peer the work waits for. Thread-safe.
 */
public final class KeepAlive {
    /** Git's server allows 5 s. The rest is left for the timer and the network. */
    private static final Duration SILENCE = Duration.ofSeconds(2);

    private static final Duration CHECK_EVERY = Duration.ofMillis(500);

    private final HttpServerResponse response;
    private final Runnable setHeaders;
    private final WholePackets packets = new WholePackets();
    /** Null while the client would not understand it. */
    private @Nullable Buffer packet;

    private long bytesPassed;
    private long lastPassed = System.nanoTime();

    public KeepAlive(HttpServerResponse response, Runnable setHeaders) {
        this.response = response;
        this.setHeaders = setHeaders;
    }

    /** A failure that comes too late for an HTTP status is told on the side band. */
    public <T> Uni<T> during(Vertx vertx, Uni<T> work) {
        return deferred(() -> {
            long timer = vertx.setPeriodic(CHECK_EVERY.toMillis(), tick -> sendIfSilent());
            return work.onFailure()
                    .transform(failure -> tell(Problem.of(failure)))
                    .onTermination()
                    .invoke(() -> {
                        vertx.cancelTimer(timer);
                        stop();
                    });
        });
    }

    /** For a push, whose report is all that follows. */
    public synchronized void start() {
        packet = Packets.empty(Packets.DATA);
    }

    /**
     * For the answer to a fetch, which opens its side band with an empty packet and closes it with a flush. Only whole packets are
     * passed on, so that there is room for another wherever the answer pauses.
     */
    public Multi<Buffer> between(Multi<Buffer> answer) {
        return answer.map(this::wholePackets).filter(chunk -> chunk.length() > 0);
    }

    private synchronized Buffer wholePackets(Buffer chunk) {
        Buffer whole = packets.add(chunk);
        packet = packets.filler();
        if (whole.length() > 0) {
            passed(whole.length());
        }
        return whole;
    }

    private synchronized void sendIfSilent() {
        if (packet != null && System.nanoTime() - lastPassed >= SILENCE.toNanos()) {
            send(packet);
        }
    }

    private synchronized Problem tell(Problem problem) {
        if (packet != null && response.headWritten()) {
            send(Packets.band(
                    Packets.ERRORS,
                    Buffer.buffer(
                            problem.code().label() + ": " + ProblemResponses.inBand("transfer", problem) + "\n")));
        }
        return problem;
    }

    private synchronized void stop() {
        packet = null;
    }

    /** Not while another thread is still writing what has been passed on, nor to a client that does not read. */
    private void send(Buffer bytes) {
        if (!response.closed()
                && !response.ended()
                && response.bytesWritten() == bytesPassed
                && !response.writeQueueFull()) {
            if (!response.headWritten()) {
                setHeaders.run();
            }
            response.write(bytes.copy());
            passed(bytes.length());
        }
    }

    private void passed(int bytes) {
        bytesPassed += bytes;
        lastPassed = System.nanoTime();
    }
}

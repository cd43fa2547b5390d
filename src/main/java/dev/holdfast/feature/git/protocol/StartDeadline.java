package dev.holdfast.feature.git.protocol;

import dev.holdfast.feature.git.protocol.KeepAlive;
import dev.holdfast.platform.errors.Cause;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Bounds the time until a replica takes a Git request, over all lookups and all replicas that are tried. No {@link KeepAlive} can fill
 * that time: only the replica reads whether the client has a side band, and a first byte would rule out the status of a refusal.
 */
public final class StartDeadline {
    /** A third of a proxy's usual read time-out, and enough to try four replicas with the default storage time-out. */
    private static final Duration LIMIT = Duration.ofSeconds(20);

    private final long end = System.nanoTime() + LIMIT.toNanos();

    /** For a step that changes nothing, so that it can be given up at any point. */
    public <T> Uni<T> bound(Uni<T> step) {
        return step.ifNoItem()
                .after(Duration.ofMillis(Math.max(1, TimeUnit.NANOSECONDS.toMillis(end - System.nanoTime()))))
                .failWith(() -> Cause.UNAVAILABLE.because("No replica took this request within " + LIMIT.toSeconds()
                        + " s, and nothing was changed. Try again shortly."));
    }
}

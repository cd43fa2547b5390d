package dev.holdfast.feature.git.protocol;

import dev.holdfast.platform.errors.Cause;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * The time by which a replica must have taken a Git request, over all lookups and all replicas that are tried. Keep-alives cannot fill
 * this wait: only the replica learns whether the client reads a side band, and a first byte would rule out a refusal's HTTP status.
 */
public final class StartDeadline {
    /** A third of a proxy's usual read time-out, and enough to try four replicas with the default storage time-out. */
    private static final Duration LIMIT = Duration.ofSeconds(20);

    private final long end = System.nanoTime() + LIMIT.toNanos();

    /** Fails the step at the deadline. The step must change nothing, because it may be given up at any point. */
    public <T> Uni<T> bound(Uni<T> step) {
        return step.ifNoItem()
                .after(Duration.ofMillis(Math.max(1, TimeUnit.NANOSECONDS.toMillis(end - System.nanoTime()))))
                .failWith(() -> Cause.UNAVAILABLE.because("No replica took this request within " + LIMIT.toSeconds()
                        + " s, and nothing was changed. Try again shortly."));
    }
}

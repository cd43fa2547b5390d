package dev.holdfast.platform.logging;

import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jboss.logging.Logger;

/** A log for warnings that an outage would repeat without end. Each topic gets a few lines a minute, and a count of the rest. */
public final class RateLimitedLog {
    private static final int LINES_PER_WINDOW = 10;
    private static final Duration WINDOW = Duration.ofMinutes(1);

    private final Logger log;
    private final Map<String, Window> windows = new HashMap<>();

    public RateLimitedLog(Class<?> owner) {
        this.log = Logger.getLogger(owner);
    }

    /** Logs unless the topic has used up this minute's lines. Topics must come from a small, fixed set, because each is remembered. */
    public synchronized void log(Logger.Level level, String topic, Supplier<String> message) {
        long now = System.nanoTime();
        Window window = windows.getOrDefault(topic, new Window(now, 0));
        long dropped = 0;
        if (now - window.start > WINDOW.toNanos()) {
            dropped = window.lines - LINES_PER_WINDOW;
            window = new Window(now, 0);
        }
        windows.put(topic, new Window(window.start, window.lines + 1));
        if (window.lines < LINES_PER_WINDOW) {
            log.log(level, message.get() + (dropped > 0 ? " (" + dropped + " similar lines were left out)" : ""));
        }
    }

    public void warn(String topic, Supplier<String> message) {
        log(Logger.Level.WARN, topic, message);
    }

    /** Logs the work's failure, and succeeds either way. This is for work that is tried again anyway, such as a recurring task. */
    public Uni<Void> survive(String duty, Uni<?> work) {
        Consumer<Throwable> report = failure ->
                warn(duty, () -> duty + " failed: " + Problem.of(failure).detail());
        return work.onFailure().invoke(report).replaceWithVoid().onFailure().recoverWithNull();
    }

    /** Starts work that nobody waits for, and logs its failure. */
    public void start(String duty, Uni<?> work) {
        survive(duty, work).subscribe().with(done -> {});
    }

    private record Window(long start, long lines) {}
}

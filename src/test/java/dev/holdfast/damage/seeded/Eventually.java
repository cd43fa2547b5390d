package dev.holdfast.damage.seeded;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.awaitility.core.ConditionTimeoutException;

/** Waits in the caller's thread, and asks ever more seldom, so that many waiting cases leave the nodes their processors. */
final class Eventually {
    private static final Duration DEADLINE = Duration.ofSeconds(45);

    private Eventually() {}

    /** Waits until nothing is listed as standing in the way. */
    static void clear(String goal, Supplier<List<String>> obstacles) {
        AtomicReference<List<String>> last = new AtomicReference<>(List.of());
        try {
            await().pollInSameThread()
                    .dontCatchUncaughtExceptions()
                    .pollDelay(Duration.ZERO)
                    .pollInterval((count, previous) -> Duration.ofMillis(Math.min(40L * count, 400)))
                    .atMost(DEADLINE)
                    .until(() -> {
                        last.set(obstacles.get());
                        return last.get().isEmpty();
                    });
        } catch (ConditionTimeoutException late) {
            BrokenRule.unless(
                    last.get().isEmpty(), "Waited %d s for %s: %s".formatted(DEADLINE.toSeconds(), goal, last.get()));
        }
    }

    /** Repeats the action for as long as it is declined. */
    static void succeeds(String goal, Runnable action) {
        clear(goal, () -> {
            try {
                action.run();
                return List.of();
            } catch (Declined declined) {
                return List.of(declined.getMessage());
            }
        });
    }
}

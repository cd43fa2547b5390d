package dev.holdfast.disk.replica;

import dev.holdfast.model.Sha;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** The objects that writes in flight rely on. No ref need reach them, so a hold keeps them from pruning until released or expired. Thread-safe. */
public final class WriteHolds {
    /** A hold lapses soon unless it is renewed. The node that asked for it may die, and the hold would keep a replica from stopping. */
    public static final Duration LIFETIME = Duration.ofSeconds(20);

    /** For a hold that this node's own work releases or renews when it ends. A lapsed hold can be renewed for this long, too. */
    public static final Duration LONGEST_WORK = Duration.ofHours(1);

    private record Hold(Collection<Sha> tips, long expiresAtNanos) {}

    private final Map<UUID, Hold> holds = new ConcurrentHashMap<>();

    public void hold(UUID write, Collection<Sha> tips) {
        hold(write, tips, LIFETIME);
    }

    public void hold(UUID write, Collection<Sha> tips, Duration lifetime) {
        holds.put(write, new Hold(tips, System.nanoTime() + lifetime.toNanos()));
    }

    /** Gives the hold a whole {@link #LIFETIME} again. Does nothing if the write has no hold. */
    public void renew(UUID write) {
        holds.computeIfPresent(write, (unused, hold) -> new Hold(hold.tips(), System.nanoTime() + LIFETIME.toNanos()));
    }

    public void release(UUID write) {
        holds.remove(write);
    }

    void releaseAll() {
        holds.clear();
    }

    public List<Sha> tips() {
        long now = System.nanoTime();
        holds.values().removeIf(hold -> now - hold.expiresAtNanos() > LONGEST_WORK.toNanos());
        return holds.values().stream()
                .filter(hold -> hold.expiresAtNanos() - now > 0)
                .flatMap(hold -> hold.tips().stream())
                .toList();
    }
}

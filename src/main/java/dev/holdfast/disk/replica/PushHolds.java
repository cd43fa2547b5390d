package dev.holdfast.disk.replica;

import dev.holdfast.model.Sha;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** The tips of pushes in flight. No ref reaches them yet, so a hold keeps them from pruning until released or expired. Thread-safe. */
public final class PushHolds {
    private static final Duration LIFETIME = Duration.ofHours(1);

    private record Hold(Collection<Sha> tips, long expiresAtNanos) {}

    private final Map<UUID, Hold> holds = new ConcurrentHashMap<>();

    public void hold(UUID push, Collection<Sha> tips) {
        holds.put(push, new Hold(tips, System.nanoTime() + LIFETIME.toNanos()));
    }

    public void release(UUID push) {
        holds.remove(push);
    }

    public List<Sha> tips() {
        holds.values().removeIf(hold -> hold.expiresAtNanos() - System.nanoTime() < 0);
        return holds.values().stream().flatMap(hold -> hold.tips().stream()).toList();
    }
}

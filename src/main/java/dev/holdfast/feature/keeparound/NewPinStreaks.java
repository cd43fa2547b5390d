package dev.holdfast.feature.keeparound;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.holdfast.model.RepositoryId;
import java.time.Duration;
import java.util.Optional;

/**
 * The repositories that are getting one new pin after another, as during an import, with their release counters. The {@link Pinner} need not
 * look up whether the next commits have pins, because Commit stores no pin twice. An old counter is safe too: if the counter has not
 * changed since it was read, no pin was released since the request began. Thread-safe.
 */
final class NewPinStreaks {
    /** A wrong guess costs several lookups, so it takes this many batches of new pins in a row before the next are assumed to be new. */
    static final int STREAK = 8;

    private final Cache<RepositoryId, Streak> streaks = Caffeine.newBuilder()
            .expireAfterAccess(Duration.ofSeconds(1))
            .maximumSize(1000)
            .executor(Runnable::run)
            .build();

    private record Streak(int batches, long releases) {}

    /** The repository's release counter, if its next batch may be assumed to have only new pins. */
    Optional<Long> releaseCounter(RepositoryId id) {
        return Optional.ofNullable(streaks.getIfPresent(id))
                .filter(streak -> streak.batches() >= STREAK)
                .map(Streak::releases);
    }

    /** Notes that a lookup found only new pins, and this release counter. */
    void extend(RepositoryId id, long releases) {
        streaks.asMap().merge(id, new Streak(1, releases), (old, one) -> new Streak(old.batches() + 1, releases));
    }

    void end(RepositoryId id) {
        streaks.invalidate(id);
    }
}

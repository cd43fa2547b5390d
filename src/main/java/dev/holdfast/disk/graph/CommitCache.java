package dev.holdfast.disk.graph;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import java.time.Duration;
import java.util.function.Predicate;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * What reads have learnt about commits that are in no commit graph. A commit's SHA fixes all of it, so nothing here goes stale. The cache
 * takes at most a sixteenth of the memory budget, and gives that back when other work needs it. Thread-safe.
 */
public final class CommitCache {
    /** The key, its SHA, and the cache's own record of the entry. */
    private static final int BYTES_PER_ENTRY = 160;

    private final MemoryClaim claim;
    private final Cache<Key, ParsedCommit> commits;

    private record Key(Object replica, ObjectId id) {}

    public CommitCache(MemoryBudget memory) {
        this.claim = memory.claim();
        this.commits = Caffeine.newBuilder()
                .maximumWeight(memory.capacity() / 16)
                .<Key, ParsedCommit>weigher((key, commit) -> weight(commit))
                .expireAfterWrite(Duration.ofDays(1))
                .executor(Runnable::run)
                .<Key, ParsedCommit>removalListener(
                        (key, commit, cause) -> claim.giveBack(weight(requireNonNull(commit))))
                .build();
        memory.whenShort(commits::invalidateAll);
    }

    public Section newSection() {
        return new Section(new Object(), id -> false);
    }

    private static int weight(ParsedCommit commit) {
        return BYTES_PER_ENTRY + commit.bytes();
    }

    /** One replica's entries. No replica sees those of another. */
    public final class Section {
        private final Object replica;
        private final Predicate<ObjectId> unstored;

        private Section(Object replica, Predicate<ObjectId> unstored) {
            this.replica = replica;
            this.unstored = unstored;
        }

        /** The same entries, for work that also reads commits which the replica does not store. Those are kept out. */
        public Section without(Predicate<ObjectId> unstoredCommits) {
            return new Section(replica, unstoredCommits);
        }

        @Nullable
        ParsedCommit get(ObjectId id) {
            return commits.getIfPresent(new Key(replica, id));
        }

        /** Each instance is put only once, since the cache reports no removal when a value replaces itself. */
        void put(ObjectId id, ParsedCommit commit) {
            if (!unstored.test(id) && claim.takeIfFree(weight(commit))) {
                commits.put(new Key(replica, id), commit);
            }
        }
    }
}

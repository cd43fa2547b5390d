package dev.holdfast.disk;

import dev.holdfast.model.RepositoryId;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The replicas that have met a damaged file, and have replaced it or done without it. Other replicas on this disk may still have a hard
 * link to that file. Thread-safe.
 */
@Singleton
public class DamageNotes {
    private final Set<RepositoryId> noted = ConcurrentHashMap.newKeySet();

    public void add(RepositoryId id) {
        noted.add(id);
    }

    /** Returns the replicas' repositories, and forgets them. */
    public List<RepositoryId> take() {
        List<RepositoryId> taken = List.copyOf(noted);
        taken.forEach(noted::remove);
        return taken;
    }
}

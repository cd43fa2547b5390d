package dev.holdfast.disk;

import dev.holdfast.model.RepositoryId;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The replicas in which a damaged file has been replaced. Other replicas on this disk may still have a hard link to it. Thread-safe. */
@Singleton
public class RepairedReplicas {
    private final Set<RepositoryId> repaired = ConcurrentHashMap.newKeySet();

    public void add(RepositoryId id) {
        repaired.add(id);
    }

    /** Returns the replicas' repositories, and forgets them. */
    public List<RepositoryId> take() {
        List<RepositoryId> taken = List.copyOf(repaired);
        taken.forEach(repaired::remove);
        return taken;
    }
}

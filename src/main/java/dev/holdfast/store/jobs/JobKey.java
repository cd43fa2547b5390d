package dev.holdfast.store.jobs;

import dev.holdfast.model.RepositoryId;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a job is for. At most one unfinished job has a given key.
 *
 * @param node the only node that may run the job, or null for any
 */
public record JobKey(
        String kind, RepositoryId repositoryId, @Nullable String node, Map<String, Object> arguments) {
    /** Stands for the repository of a job that concerns no single one. */
    public static final RepositoryId NO_REPOSITORY = new RepositoryId(0);

    public JobKey(String kind, RepositoryId repositoryId, @Nullable String node) {
        this(kind, repositoryId, node, Map.of());
    }
}

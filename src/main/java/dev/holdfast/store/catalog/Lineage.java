package dev.holdfast.store.catalog;

import dev.holdfast.model.RepositoryId;
import org.jspecify.annotations.Nullable;

/**
 * How a new repository is related to others.
 *
 * @param forkedFrom its parent, if it is a fork
 * @param networkId the first repository of the fork network that it joins, or null if it begins one
 */
public record Lineage(
        @Nullable RepositoryId forkedFrom, @Nullable RepositoryId networkId) {
    public static final Lineage NONE = new Lineage(null, null);

    public static Lineage forkOf(Repository parent) {
        return new Lineage(parent.id(), parent.networkId());
    }
}

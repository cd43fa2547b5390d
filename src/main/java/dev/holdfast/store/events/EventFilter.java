package dev.holdfast.store.events;

import dev.holdfast.model.RepositoryId;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which events a reader wants.
 *
 * @param types null for all
 * @param repositories null for all
 */
public record EventFilter(
        @Nullable Set<EventType> types, @Nullable Set<RepositoryId> repositories) {
    public static final EventFilter ALL = new EventFilter(null, null);

    boolean matches(Event event) {
        return (types == null || types.contains(event.type()))
                && (repositories == null || repositories.contains(event.repositoryId()));
    }
}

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

    /** The types as a {@code text[]} for SQL, or null for all. The order is fixed, so that equal filters are equal in SQL too. */
    public String @Nullable [] typeLabels() {
        return types == null
                ? null
                : types.stream().sorted().map(EventType::label).toArray(String[]::new);
    }

    /** As {@link #typeLabels}, for the repositories as a {@code bigint[]}. */
    public Long @Nullable [] repositoryIds() {
        return repositories == null
                ? null
                : repositories.stream().map(RepositoryId::value).sorted().toArray(Long[]::new);
    }

    boolean matches(Event event) {
        return (types == null || types.contains(event.type()))
                && (repositories == null || repositories.contains(event.repositoryId()));
    }
}

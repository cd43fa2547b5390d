package dev.holdfast.feature.cluster;

import dev.holdfast.platform.errors.Input;
import dev.holdfast.store.catalog.RepositoryName;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The repositories that a change of the replication factor is for. A repository must match every part.
 *
 * @param virtualStorage null for all
 * @param prefix the start of the name, which may be empty
 * @param ids null for all
 */
record RepositorySelection(
        @Nullable String virtualStorage,
        String prefix,
        @Nullable List<Long> ids) {
    private static final int MAX_IDS = 10_000;

    static RepositorySelection parse(
            @Nullable String virtualStorage, @Nullable String prefix, @Nullable List<@Nullable Long> ids) {
        if (ids != null
                && (ids.isEmpty() || ids.size() > MAX_IDS || ids.stream().anyMatch(Objects::isNull))) {
            throw Input.invalid(
                    "repository_ids", "must hold 1 to " + MAX_IDS + " IDs. Leave it out for all repositories");
        }
        return new RepositorySelection(
                virtualStorage == null ? null : RepositoryName.parseVirtualStorage(virtualStorage),
                prefix == null || prefix.isEmpty() ? "" : Input.line("prefix", prefix, RepositoryName.MAX_BYTES),
                ids == null ? null : ids.stream().map(Objects::requireNonNull).toList());
    }

    /** A condition on {@code repositories}, whose parameters are the first three {@link #arguments}. */
    String condition() {
        return "($1::text IS NULL OR virtual_storage = $1) AND starts_with(relative_path, $2) AND "
                + (ids == null ? "$3::bigint[] IS NULL" : "id = ANY($3)");
    }

    @Nullable
    Object[] arguments(Object... more) {
        Stream<Object> own = Stream.of(virtualStorage, prefix, ids == null ? null : ids.toArray(Long[]::new));
        return Stream.concat(own, Stream.of(more)).toArray();
    }
}

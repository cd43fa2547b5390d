package dev.holdfast.feature.repositories;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.holdfast.platform.http.RequestOrigin;
import dev.holdfast.replication.create.RepositoryView;
import dev.holdfast.store.catalog.DeletedRepository;
import dev.holdfast.store.catalog.Repository;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A repository as a list shows it. Only a deleted one has the two times.
 *
 * @param removeAt when its directories are removed
 */
public record ListedRepository(
        @JsonUnwrapped RepositoryView repository,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Instant deletedAt,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Instant removeAt) {

    static ListedRepository of(Repository live, RequestOrigin origin) {
        return new ListedRepository(RepositoryView.of(live, origin), null, null);
    }

    static ListedRepository of(DeletedRepository deleted, RequestOrigin origin) {
        return new ListedRepository(
                RepositoryView.of(deleted.repository(), origin), deleted.deletedAt(), deleted.removeAt());
    }
}

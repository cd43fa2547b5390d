package dev.holdfast.feature.repositories;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.replication.create.RepositoryView;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.RepositoryName;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks of a repository's locked row, which refuse a change by throwing. */
public final class Preconditions {
    private Preconditions() {}

    /** For a request that found the repository by name, since another request may have renamed it meanwhile. */
    public static Consumer<Repository> stillNamed(RepositoryName name) {
        return repository -> {
            if (!repository.name().equals(name)) {
                throw name.notFound();
            }
        };
    }

    public static Consumer<Repository> etagMatches(@Nullable String ifMatch) {
        return repository -> {
            String etag = RepositoryView.etag(repository);
            Stream<String> tags = Stream.of(Objects.toString(ifMatch, "*").split(",", -1));
            if (tags.map(String::strip).noneMatch(tag -> tag.equals("*") || tag.equals(etag))) {
                throw ErrorCode.PRECONDITION_FAILED.because(
                        "If-Match is not the repository's ETag, which is now " + etag + ". Read it again.");
            }
        };
    }
}

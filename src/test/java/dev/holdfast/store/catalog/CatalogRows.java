package dev.holdfast.store.catalog;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Version;
import java.time.Instant;

/** Rows of the catalog for the tests of pure decisions. */
public final class CatalogRows {
    private CatalogRows() {}

    public static Repository repository(
            RepositoryId id,
            Version version,
            String defaultBranch,
            boolean defaultBranchChosen,
            int replicationFactor) {
        return new Repository(
                id,
                new RepositoryName("default", "app.git"),
                "path",
                1,
                version,
                0,
                0,
                0,
                defaultBranch,
                defaultBranchChosen,
                replicationFactor,
                null,
                1,
                Instant.EPOCH,
                null,
                0,
                null,
                null,
                id,
                null);
    }
}

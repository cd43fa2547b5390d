package dev.holdfast.replication.create;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.http.HttpEdge;
import dev.holdfast.platform.http.RequestOrigin;
import dev.holdfast.store.catalog.GitPath;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.catalog.Repository;
import java.time.Instant;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/**
 * A repository as the API shows it, whether it was created, adopted or restored.
 *
 * @param keepAroundMode null if the installation's mode applies
 * @param sizeBytes what its packs take on a disk, including those that it shares with forks
 * @param pushedAt when a ref other than a pin's was last changed
 * @param expiresAt when it is to be deleted
 * @param cloneUrl contains the name, so a rename changes it
 * @param stableCloneUrl contains the ID, so it never changes
 */
@Schema(name = "Repository")
public record RepositoryView(
        RepositoryId id,
        String virtualStorage,
        String relativePath,
        String replicaPath,
        long generation,
        String defaultBranch,
        int replicationFactor,
        @Nullable KeepAroundMode keepAroundMode,
        long sizeBytes,
        @Nullable Long quotaBytes,
        @Nullable RepositoryId forkedFrom,
        Instant createdAt,
        @Nullable Instant pushedAt,
        @Nullable Instant expiresAt,
        String cloneUrl,
        String stableCloneUrl) {

    /** The URLs are on the host that the request came to. */
    public static RepositoryView of(Repository repository, RequestOrigin origin) {
        return new RepositoryView(
                repository.id(),
                repository.name().virtualStorage(),
                repository.name().relativePath(),
                repository.replicaPath(),
                repository.generation(),
                repository.defaultBranch(),
                repository.replicationFactor(),
                repository.keepAroundMode(),
                repository.sizeBytes(),
                repository.quotaBytes(),
                repository.forkedFrom(),
                repository.createdAt(),
                repository.pushedAt(),
                repository.expiresAt(),
                origin.url() + GitPath.of(repository.name()),
                origin.url() + GitPath.of(repository.id()));
    }

    /** The ETag changes with the name and the settings but not with writes, so a push does not fail an {@code If-Match}. */
    public static String etag(Repository repository) {
        return "\"" + repository.id() + "-" + repository.revision() + "\"";
    }

    public static RestResponse<RepositoryView> ok(Repository repository, RequestOrigin origin) {
        return RestResponse.ResponseBuilder.ok(of(repository, origin))
                .header("ETag", etag(repository))
                .build();
    }

    public static RestResponse<RepositoryView> created(Repository repository, RequestOrigin origin) {
        return RestResponse.ResponseBuilder.create(RestResponse.Status.CREATED, of(repository, origin))
                .header("Location", HttpEdge.API + "/repositories/" + repository.id())
                .header("ETag", etag(repository))
                .build();
    }
}

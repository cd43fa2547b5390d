package dev.holdfast.feature.authoring;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.http.HttpEdge;
import org.jboss.resteasy.reactive.RestResponse;

/** The answer of a route that has made something in a repository. */
final class Created {
    private Created() {}

    /** @param path where it can be read, below the repository's own path */
    static <T> RestResponse<T> at(RepositoryId id, String path, T body) {
        return RestResponse.ResponseBuilder.create(RestResponse.Status.CREATED, body)
                .header("Location", HttpEdge.API + "/repositories/" + id + path)
                .build();
    }
}

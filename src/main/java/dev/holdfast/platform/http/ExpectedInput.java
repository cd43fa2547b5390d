package dev.holdfast.platform.http;

import io.vertx.ext.web.RoutingContext;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one API call takes, according to the OpenAPI document. {@code RequestValidator} attaches it to each request for that call.
 *
 * @param pathNumbers the names of the path parameters that are whole numbers
 * @param queryNumbers the names of the query parameters that are whole numbers
 */
public record ExpectedInput(Body body, List<String> pathNumbers, List<String> queryNumbers) {
    public enum Body {
        NONE,
        /** One JSON object, which {@link JsonBodies} reads into memory. */
        JSON,
        /** A stream of any size, which the resource method reads by itself. */
        STREAM
    }

    /** Null if the request is no API call, such as a request of Git's. */
    static @Nullable ExpectedInput of(RoutingContext request) {
        return request.get(ExpectedInput.class.getName());
    }

    public void attachTo(RoutingContext request) {
        request.put(ExpectedInput.class.getName(), this);
    }
}

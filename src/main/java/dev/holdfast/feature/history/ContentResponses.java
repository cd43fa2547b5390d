package dev.holdfast.feature.history;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.Sha;
import dev.holdfast.platform.http.Streams;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** HTTP responses that carry a repository's content. Anyone who can push chooses these bytes, so no browser may run them. */
public final class ContentResponses {
    private static final Map<String, String> HEADERS = Map.of(
            // A branch can move, a commit can be pruned and a token can be revoked, so a cache must revalidate.
            "Cache-Control", "private, no-cache",
            "Vary", "Authorization",
            "X-Content-Type-Options", "nosniff",
            "Content-Security-Policy", "default-src 'none'; sandbox");

    private ContentResponses() {}

    /** The ETag of an answer that this text determines. It is weak, because another node may word the same answer differently. */
    public static String weakEtag(String determinant) {
        return "W/\"" + DigestUtils.sha256Hex(determinant).substring(0, Sha.ZERO.length()) + "\"";
    }

    /** The ETag of an answer that is one Git object. */
    public static String etag(Sha object) {
        return "\"" + object + "\"";
    }

    /** Whether the client has this version already. */
    private static boolean isCached(RoutingContext context, String etag) {
        return context.request().headers().getAll("If-None-Match").stream()
                .flatMap(header -> Stream.of(header.split(",", -1)))
                .map(String::strip)
                .anyMatch(held -> held.equals("*") || held.replace("W/", "").equals(etag.replace("W/", "")));
    }

    /** Adds the cache headers, and answers 304 if the client has this version. The caller must have checked that it still exists. */
    public static <T> Uni<RestResponse<T>> unlessCached(
            RoutingContext context, String etag, Supplier<Uni<RestResponse<T>>> answer) {
        HEADERS.forEach(context.response()::putHeader);
        context.response().putHeader("ETag", etag);
        return isCached(context, etag) ? just(RestResponse.notModified()) : answer.get();
    }

    /** Streams the body. The headers are sent with the first bytes, so an earlier failure still gets its own status. */
    public static <T> Uni<RestResponse<T>> stream(
            RoutingContext context, String type, @Nullable Long length, Uni<Multi<Buffer>> opening) {
        HttpServerResponse response = context.response().putHeader("Content-Type", type);
        if (length == null) {
            response.setChunked(true);
        } else {
            response.putHeader("Content-Length", length.toString());
        }
        boolean headOnly = context.request().method().equals(HttpMethod.HEAD);
        return Streams.respond(
                context,
                opening.chain(output -> headOnly ? output.toUni().replaceWithVoid() : Streams.write(output, response)));
    }
}

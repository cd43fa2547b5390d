package dev.holdfast.platform.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import io.vertx.core.http.HttpServerRequest;
import java.util.Base64;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/**
 * The encoding of cursors. A cursor holds the key at which a page ended. It goes out in a {@code Link} header, and comes back as a query
 * parameter.
 */
public final class Cursors {
    public static final String DESCRIPTION = "Where to go on, from the `Link: rel=\"next\"` header of the page before.";

    private static final int MAX_KEY_BYTES = 4096;

    private Cursors() {}

    /** The key that the cursor holds, or the empty string for the first page, which has no cursor. */
    public static String key(@Nullable String cursor) {
        try {
            return cursor == null
                    ? ""
                    : Input.line("cursor", new String(Base64.getUrlDecoder().decode(cursor), UTF_8), MAX_KEY_BYTES);
        } catch (IllegalArgumentException | Problem e) {
            throw Page.badCursor();
        }
    }

    /** An answer with a link to what follows the key. The link keeps the other parameters exactly as sent, so that they mean the same. */
    public static <T> RestResponse<T> continued(HttpServerRequest request, T answer, String key) {
        Stream<String> others = Stream.of(Objects.toString(request.query(), "").split("&"))
                .filter(pair -> !pair.isEmpty() && !pair.matches("cursor(=.*)?"));
        String cursor = "cursor=" + Base64.getUrlEncoder().withoutPadding().encodeToString(key.getBytes(UTF_8));
        String next = RequestOrigin.of(request).url() + request.path() + "?"
                + Stream.concat(others, Stream.of(cursor)).collect(Collectors.joining("&"));
        String link = "<" + next + ">; rel=\"next\"";
        return RestResponse.ResponseBuilder.ok(answer).header("Link", link).build();
    }
}

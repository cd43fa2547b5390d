package dev.holdfast.problem;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.http.HttpServerRequest;
import jakarta.ws.rs.QueryParam;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.jboss.resteasy.reactive.RestResponse;
import org.jboss.resteasy.reactive.server.core.CurrentRequestManager;
import org.jspecify.annotations.Nullable;

/**
 * The {@code limit} and {@code cursor} of a list request, taken as a {@code @BeanParam}. A query fetches {@link #fetch}
 * rows beyond the cursor's key; the one extra row tells whether there is a next page.
 */
public class Page {
    private static final int DEFAULT_LIMIT = 100;
    private static final int MAX_LIMIT = 1000;

    @QueryParam("limit")
    @Parameter(description = "Items per page: 100 by default, at most 1,000.")
    @Nullable
    Long limit;

    @QueryParam("cursor")
    @Parameter(description = "Where to go on, from the `Link: rel=\"next\"` header of the page before.")
    @Nullable
    String cursor;

    /** Taken now: the rows may arrive on a thread that knows no current request. */
    private final HttpServerRequest request = CurrentRequestManager.get().unwrap(HttpServerRequest.class);

    public int fetch() {
        return 1 + (limit == null ? DEFAULT_LIMIT : (int) Input.between("limit", limit, 1, MAX_LIMIT));
    }

    /** The key of the last item on the page before, or the empty string on the first page. */
    public String after() {
        try {
            return cursor == null
                    ? ""
                    : Input.line("cursor", new String(Base64.getUrlDecoder().decode(cursor), UTF_8), 4096);
        } catch (IllegalArgumentException | Problem e) {
            throw badCursor();
        }
    }

    /** As {@link #after}, for numeric keys. */
    public long afterNumber(long firstPage) {
        try {
            return cursor == null ? firstPage : Long.parseLong(after());
        } catch (NumberFormatException e) {
            throw badCursor();
        }
    }

    public static Problem badCursor() {
        return Input.invalid("cursor", "must come from the Link header of an earlier page of this list");
    }

    /** The answer for the rows fetched, with a link to the next page if there is one. */
    public <T> RestResponse<List<T>> of(List<T> fetched, Function<T, Object> key) {
        if (fetched.size() < fetch()) {
            return RestResponse.ok(fetched);
        }
        return withNext(fetched.subList(0, fetch() - 1), key);
    }

    /** The answer for a page that is known not to be the last. */
    public <T> RestResponse<List<T>> withNext(List<T> items, Function<T, Object> key) {
        byte[] last = key.apply(items.get(items.size() - 1)).toString().getBytes(UTF_8);
        String next =
                urlWith("cursor=" + Base64.getUrlEncoder().withoutPadding().encodeToString(last));
        return RestResponse.ResponseBuilder.ok(items)
                .header("Link", "<" + next + ">; rel=\"next\"")
                .build();
    }

    /** The other parameters stay exactly as they were sent, so they are read the same way again. */
    private String urlWith(String nextCursor) {
        Stream<String> others = Stream.of(Objects.toString(request.query(), "").split("&"))
                .filter(pair -> !pair.isEmpty() && !pair.matches("cursor(=.*)?"));
        String origin = request.authority() == null ? "" : request.scheme() + "://" + request.authority();
        return origin + request.path() + "?"
                + Stream.concat(others, Stream.of(nextCursor)).collect(Collectors.joining("&"));
    }
}

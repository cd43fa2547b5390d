package dev.holdfast.platform.http;

import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import io.vertx.core.http.HttpServerRequest;
import jakarta.ws.rs.QueryParam;
import java.util.List;
import java.util.function.Function;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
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
    @Parameter(
            description = "Items per page: 100 by default, at most 1,000.",
            schema = @Schema(implementation = Long.class, minimum = "1", maximum = "1000"))
    @Nullable
    Long limit;

    @QueryParam("cursor")
    @Parameter(description = Cursors.DESCRIPTION)
    @Nullable
    String cursor;

    /** Looked up now, because the rows may arrive on a thread that has no current request. */
    private final HttpServerRequest request = CurrentRequestManager.get().unwrap(HttpServerRequest.class);

    /** How many rows to fetch: one more than the page holds. */
    public int fetch() {
        return 1 + (limit == null ? DEFAULT_LIMIT : (int) Input.between("limit", limit, 1, MAX_LIMIT));
    }

    /** The key of the last item on the page before, or the empty string on the first page. */
    public String after() {
        return Cursors.key(cursor);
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

    /** As {@link #of}, for a query that may stop early because its rows are large. {@code full} tells whether it may have done so. */
    public <T> RestResponse<List<T>> of(List<T> fetched, Function<T, Object> key, boolean full) {
        return full && fetched.size() < fetch() ? withNext(fetched, key) : of(fetched, key);
    }

    /** The answer for a page that is known not to be the last. */
    public <T> RestResponse<List<T>> withNext(List<T> items, Function<T, Object> key) {
        return withNextAfter(items, key.apply(items.get(items.size() - 1)));
    }

    /** As {@link #withNext}, for a page that may be empty, or may end beyond its last item. */
    public <T> RestResponse<List<T>> withNextAfter(List<T> items, Object key) {
        return Cursors.continued(request, items, key.toString());
    }
}

package dev.holdfast.feature.history;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.ApiTimes;
import dev.holdfast.store.catalog.Repository;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.QueryParam;
import java.time.Instant;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.jboss.resteasy.reactive.server.core.CurrentRequestManager;
import org.jspecify.annotations.Nullable;

/** What every read of history is given, taken as a {@code @BeanParam}: the repository, and the time at which names are resolved. */
public class ReadRequest {
    @PathParam("id")
    long id;

    @QueryParam("at")
    @Parameter(
            description = "Resolves the names of refs as they stood at this time.",
            schema = @Schema(format = "date-time"))
    @Nullable
    String at;

    private final RoutingContext http = CurrentRequestManager.get().unwrap(RoutingContext.class);

    public RepositoryId repository() {
        return Repository.visibleTo(Caller.of(http), id);
    }

    public RoutingContext http() {
        return http;
    }

    /** Null for now. */
    public @Nullable Instant time() {
        return at == null ? null : ApiTimes.parse("at", at);
    }

    /** The query parameter {@code path}, or the root. It is read from the raw URL, because Jakarta REST mangles bytes that are not UTF-8. */
    public TreePath path() {
        List<String> given = new QueryStringDecoder(http.request().uri(), ISO_8859_1)
                .parameters()
                .getOrDefault("path", List.of(""));
        if (given.get(0).length() > TreePath.MAX_BYTES) {
            throw Input.invalid("path", "must be at most " + TreePath.MAX_BYTES + " bytes");
        }
        return TreePath.normalized(given.get(0));
    }
}

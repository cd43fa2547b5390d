package dev.holdfast.feature.history.diff;

import static dev.holdfast.feature.history.ContentResponses.unlessCached;
import static dev.holdfast.platform.async.Unis.when;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.feature.history.CommitHandler.ReadCommit;
import dev.holdfast.feature.history.ContentResponses;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Repository;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.Objects;
import java.util.stream.Stream;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that reads the diff between two commits. */
@Path("/repositories/{id}/diff")
@Tag(name = "Reading")
public class DiffResource {
    private static final int MAX_CONTEXT = 1_000_000;
    private static final int MAX_PATH_BYTES = 4096;
    private static final String FROM = "The old commit. All zeros stand for an empty tree.";

    private final Catalog catalog;
    private final ReadRouter reads;

    DiffResource(Catalog catalog, ReadRouter reads) {
        this.catalog = catalog;
        this.reads = reads;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "getDiff", summary = "Read the unified diff between two commits")
    public Uni<RestResponse<String>> diff(
            @Context Caller caller,
            @RestPath long id,
            @Parameter(required = true, description = FROM) @RestQuery @Nullable String from,
            @Parameter(required = true, description = "The new commit.") @RestQuery @Nullable String to,
            @Parameter(description = "Only this file or directory.") @RestQuery @Nullable String path,
            @Parameter(description = "Lines of context: 3 by default.") @RestQuery @Nullable Long context,
            @Context RoutingContext request) {
        RepositoryId repository = Repository.visibleTo(caller, id);
        DiffHandler.Options options = new DiffHandler.Options(
                Input.optionalSha("from", Input.required("from", from)),
                Input.sha("to", to),
                TreePath.of((path == null ? "" : Input.line("path", path, MAX_PATH_BYTES)).getBytes(UTF_8)),
                context == null ? 3 : (int) Input.between("context", context, 0, MAX_CONTEXT));
        // The ETag is weak, because a node that runs out of time writes a longer diff for the same change.
        String etag = "W/\"" + Objects.toString(options.from(), "") + ".." + options.to() + "\"";
        boolean cached = ContentResponses.isCached(request, etag);
        return catalog.placement(repository)
                .call(placement -> when(cached, () -> requireCommits(placement, options)))
                .chain(placement -> unlessCached(request, etag, () -> send(placement, options, request)));
    }

    /** A cached diff is confirmed only if its commits still exist. */
    private Uni<Void> requireCommits(Placement placement, DiffHandler.Options options) {
        Stream<Sha> commits = Stream.of(options.from(), options.to()).filter(Objects::nonNull);
        return Loops.each(commits.toList(), sha -> reads.call(placement, new ReadCommit(placement.target(), sha)));
    }

    private Uni<RestResponse<String>> send(Placement placement, DiffHandler.Options options, RoutingContext request) {
        Uni<Multi<Buffer>> opening = reads.output(placement, new DiffHandler.Diff(placement.target(), options));
        return ContentResponses.stream(request, "text/plain; charset=utf-8", null, opening);
    }
}

package dev.holdfast.feature.history;

import static dev.holdfast.platform.async.Unis.just;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.Cursors;
import dev.holdfast.platform.http.Page;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Repository;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

@Path("/repositories/{id}/commits/{sha}")
@Tag(name = "Reading")
public class CommitsResource {
    /** Those of {@code /api/v1/repositories/7/commits/<sha>/files/}. */
    private static final int SLASHES_BEFORE_PATH = 8;

    private static final int MAX_RETAINERS = 10_000;

    private final Catalog catalog;
    private final ReadRouter reads;
    private final PeerProtocol protocol;

    CommitsResource(Catalog catalog, ReadRouter reads, PeerProtocol protocol) {
        this.catalog = catalog;
        this.reads = reads;
        this.protocol = protocol;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "getCommit", summary = "Read a commit")
    public Uni<RestResponse<CommitView>> get(
            @Context Caller caller, @RestPath long id, @RestPath String sha, @Context RoutingContext context) {
        Sha commit = Input.sha("sha", sha);
        return catalog.placement(Repository.visibleTo(caller, id))
                .chain(placement -> reads.call(placement, new CommitHandler.ReadCommit(placement.target(), commit)))
                .chain(view -> ContentResponses.unlessCached(context, etag(commit), () -> just(RestResponse.ok(view))));
    }

    @GET
    @Path("/raw")
    @Needs(Scope.READ)
    @Operation(operationId = "getRawCommit", summary = "Read a commit's bytes, as `git cat-file commit` prints them")
    public Uni<RestResponse<byte[]>> raw(
            @Context Caller caller, @RestPath long id, @RestPath String sha, @Context RoutingContext context) {
        Sha commit = Input.sha("sha", sha);
        return catalog.placement(Repository.visibleTo(caller, id))
                .call(placement -> reads.call(placement, new CommitHandler.ReadCommit(placement.target(), commit)))
                .chain(placement -> ContentResponses.unlessCached(
                        context,
                        etag(commit),
                        () -> ContentResponses.stream(
                                context,
                                "application/octet-stream",
                                null,
                                reads.output(placement, new BlobHandler.ReadBlob(placement.target(), commit)))));
    }

    @GET
    @Path("/retained-by")
    @Needs(Scope.READ)
    @Operation(
            operationId = "getRetainers",
            summary = "Find the refs, pins and log entries that keep a commit, through its descendants too")
    public Uni<RestResponse<Retainers>> retainedBy(
            @Context Caller caller,
            @RestPath long id,
            @RestPath String sha,
            @Parameter(description = "Items in each of the three lists: 1,000 by default, at most 10,000.")
                    @RestQuery
                    @Nullable
                    Long limit,
            @Parameter(description = Cursors.DESCRIPTION) @RestQuery @Nullable String cursor,
            @Context RoutingContext context) {
        Sha commit = Input.sha("sha", sha);
        int each = limit == null ? 1000 : (int) Input.between("limit", limit, 1, MAX_RETAINERS);
        RetainerCursor from = RetainerCursor.parse(Cursors.key(cursor));
        return catalog.placement(Repository.visibleTo(caller, id))
                .chain(placement -> reads.output(
                        placement,
                        new RetainerSearch.FindRetainers(
                                placement.target(), commit, caller.repositoryIds(), from, each)))
                .chain(output -> protocol.result(output, RetainerSearch.RetainerPage.class))
                .map(page -> page.next().hasMore()
                        ? Cursors.continued(
                                context.request(), page.retainers(), page.next().key())
                        : RestResponse.ok(page.retainers()));
    }

    @GET
    @Path("/files")
    @Needs(Scope.READ)
    @Operation(operationId = "listRootDirectory", summary = "List a commit's root directory")
    public Uni<RestResponse<List<TreeEntry>>> root(
            @Context Caller caller,
            @RestPath long id,
            @RestPath String sha,
            @BeanParam Page page,
            @Context RoutingContext context) {
        return read(Repository.visibleTo(caller, id), Input.sha("sha", sha), new TreePath(""), page, context);
    }

    /** The path is taken from the URL as it was sent: Jakarta REST would mangle what is not UTF-8, and cut it at a semicolon. */
    @GET
    @Path("/files/{path:.+}")
    @Needs(Scope.READ)
    @Operation(operationId = "getFile", summary = "Read a file's bytes, or list a directory")
    public Uni<RestResponse<List<TreeEntry>>> file(
            @Context Caller caller,
            @RestPath long id,
            @RestPath String sha,
            @BeanParam Page page,
            @Context RoutingContext context) {
        String[] parts = context.normalizedPath().split("/", SLASHES_BEFORE_PATH + 1);
        TreePath path = TreePath.decode(parts[SLASHES_BEFORE_PATH]);
        return read(Repository.visibleTo(caller, id), Input.sha("sha", sha), path, page, context);
    }

    private Uni<RestResponse<List<TreeEntry>>> read(
            RepositoryId id, Sha commit, TreePath path, Page page, RoutingContext context) {
        return catalog.placement(id)
                .chain(placement -> reads.call(
                                placement,
                                new PathHandler.ReadPath(
                                        placement.target(), commit, path, page.afterNumber(0), page.fetch()))
                        .invoke(found -> context.response()
                                .putHeader(
                                        "Holdfast-Entry-Type",
                                        found.entry().type().label()))
                        .chain(found -> ContentResponses.unlessCached(
                                context, etag(found.entry().sha()), () -> send(placement, found, page, context))));
    }

    private Uni<RestResponse<List<TreeEntry>>> send(
            Placement placement, PathHandler.Found found, Page page, RoutingContext context) {
        TreeEntry entry = found.entry();
        if (entry.type() == TreeEntry.EntryType.DIRECTORY) {
            // A tree never changes, so an entry's place in it is a stable key.
            List<TreeEntry> children = found.children();
            long next = page.afterNumber(0) + Math.min(children.size(), page.fetch() - 1);
            return just(page.of(children, last -> next, found.cutShort()));
        }
        Uni<Multi<Buffer>> bytes = entry.type() == TreeEntry.EntryType.SUBMODULE
                ? just(Multi.createFrom()
                        .item(Buffer.buffer(TreeEntry.submoduleText(entry.sha().hex()))))
                : reads.output(placement, new BlobHandler.ReadBlob(placement.target(), entry.sha()));
        context.response()
                .putHeader(
                        "Content-Disposition",
                        "attachment; filename*=UTF-8''"
                                + TreePath.of(entry.name().getBytes(UTF_8))
                                        .encoded()
                                        .replace("*", "%2A"));
        return ContentResponses.stream(context, "application/octet-stream", entry.size(), bytes);
    }

    private static String etag(Sha object) {
        return "\"" + object + "\"";
    }
}

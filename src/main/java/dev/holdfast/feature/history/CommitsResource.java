package dev.holdfast.feature.history;

import static dev.holdfast.feature.history.ContentResponses.stream;
import static dev.holdfast.feature.history.ContentResponses.unlessCached;
import static dev.holdfast.platform.async.Unis.just;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.feature.history.PathHandler.ReadPath;
import dev.holdfast.feature.history.RetainerSearch.FindRetainers;
import dev.holdfast.feature.history.TreeEntry.EntryType;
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
import java.util.Set;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The routes that read one commit: its fields, its bytes, its files, and what retains it. */
@Path("/repositories/{id}/commits/{sha}")
@Tag(name = "Reading")
public class CommitsResource {
    /** The number of slashes in {@code /api/v1/repositories/7/commits/<sha>/files/}. */
    private static final int SLASHES_BEFORE_PATH = 8;

    private static final int MAX_RETAINERS = 10_000;
    private static final String LIMIT = "Items in each of the three lists: 1,000 by default, at most 10,000.";
    private static final String BYTES = "application/octet-stream";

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
                .chain(view -> unlessCached(context, etag(commit), () -> just(RestResponse.ok(view))));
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
                .chain(placement -> unlessCached(
                        context, etag(commit), () -> stream(context, BYTES, null, readBytes(placement, commit))));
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
            @Parameter(description = LIMIT) @RestQuery @Nullable Long limit,
            @Parameter(description = Cursors.DESCRIPTION) @RestQuery @Nullable String cursor,
            @Context RoutingContext context) {
        Sha commit = Input.sha("sha", sha);
        int perList = limit == null ? 1000 : (int) Input.between("limit", limit, 1, MAX_RETAINERS);
        RetainerCursor from = RetainerCursor.parse(Cursors.key(cursor));
        Set<RepositoryId> visible = caller.repositoryIds();
        return catalog.placement(Repository.visibleTo(caller, id))
                .chain(placement ->
                        reads.output(placement, new FindRetainers(placement.target(), commit, visible, from, perList)))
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

    /** The path is read from the raw URL, because Jakarta REST mangles bytes that are not UTF-8 and cuts a path at a semicolon. */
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
        return catalog.placement(id).chain(placement -> {
            ReadPath call = new ReadPath(placement.target(), commit, path, page.afterNumber(0), page.fetch());
            return reads.call(placement, call).chain(found -> respond(placement, found, page, context));
        });
    }

    private Uni<RestResponse<List<TreeEntry>>> respond(
            Placement placement, PathHandler.Found found, Page page, RoutingContext context) {
        TreeEntry entry = found.entry();
        context.response().putHeader("Holdfast-Entry-Type", entry.type().label());
        boolean directory = entry.type() == EntryType.DIRECTORY;
        String etag = etag(entry.sha());
        return unlessCached(
                context,
                etag,
                () -> directory ? just(directoryPage(found, page)) : sendFile(placement, entry, context));
    }

    /** A tree never changes, so an entry's position in the tree is a stable cursor. */
    private static RestResponse<List<TreeEntry>> directoryPage(PathHandler.Found found, Page page) {
        long next = page.afterNumber(0) + Math.min(found.children().size(), page.fetch() - 1);
        return page.of(found.children(), last -> next, found.cutShort());
    }

    private <T> Uni<RestResponse<T>> sendFile(Placement placement, TreeEntry entry, RoutingContext context) {
        Uni<Multi<Buffer>> bytes = entry.type() == EntryType.SUBMODULE
                ? just(Multi.createFrom()
                        .item(Buffer.buffer(TreeEntry.submoduleText(entry.sha().hex()))))
                : readBytes(placement, entry.sha());
        String name = TreePath.of(entry.name().getBytes(UTF_8)).encoded().replace("*", "%2A");
        context.response().putHeader("Content-Disposition", "attachment; filename*=UTF-8''" + name);
        return stream(context, BYTES, entry.size(), bytes);
    }

    private Uni<Multi<Buffer>> readBytes(Placement placement, Sha object) {
        return reads.output(placement, new BlobHandler.ReadBlob(placement.target(), object));
    }

    private static String etag(Sha object) {
        return "\"" + object + "\"";
    }
}

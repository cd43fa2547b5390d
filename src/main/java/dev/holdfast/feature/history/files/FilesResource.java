package dev.holdfast.feature.history.files;

import static dev.holdfast.feature.history.ContentResponses.etag;
import static dev.holdfast.feature.history.ContentResponses.unlessCached;
import static dev.holdfast.platform.async.Unis.just;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.feature.history.BlobHandler;
import dev.holdfast.feature.history.ContentResponses;
import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.ResolvedRead;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.feature.history.TreeEntry;
import dev.holdfast.feature.history.TreeEntry.EntryType;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.http.Page;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.MediaType;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The routes that read a commit's files and directories. */
@Path("/repositories/{id}/commits/{rev}/files")
@Tag(name = "Reading")
public class FilesResource {
    /** The number of slashes in {@code /api/v1/repositories/7/commits/<rev>/files/}. */
    private static final int SLASHES_BEFORE_PATH = 8;

    private static final String RECURSIVE = "Lists the subdirectories' content too, as `git ls-tree -r -t` does.";
    private static final String LAST_COMMIT = "Gives each entry its `last_commit`.";

    private final RevisionResolver revisions;

    FilesResource(RevisionResolver revisions) {
        this.revisions = revisions;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listRootDirectory", summary = "List a commit's root directory")
    public Uni<RestResponse<List<TreeEntry>>> root(
            @BeanParam ReadRequest request,
            @Parameter(description = Revision.DESCRIPTION) @RestPath String rev,
            @Parameter(description = RECURSIVE) @RestQuery @Nullable Boolean recursive,
            @Parameter(description = LAST_COMMIT) @RestQuery("last_commit") @Nullable Boolean lastCommit,
            @BeanParam Page page) {
        return read(request, rev, new TreePath(""), recursive, lastCommit, page);
    }

    /** The path is read from the raw URL, because Jakarta REST mangles bytes that are not UTF-8 and cuts a path at a semicolon. */
    @GET
    @Path("/{path:.+}")
    @Needs(Scope.READ)
    @Operation(operationId = "getFile", summary = "List a directory, or read a file")
    public Uni<RestResponse<List<TreeEntry>>> file(
            @BeanParam ReadRequest request,
            @Parameter(description = Revision.DESCRIPTION) @RestPath String rev,
            @Parameter(description = RECURSIVE) @RestQuery @Nullable Boolean recursive,
            @Parameter(description = LAST_COMMIT) @RestQuery("last_commit") @Nullable Boolean lastCommit,
            @BeanParam Page page) {
        String[] parts = request.http().normalizedPath().split("/", SLASHES_BEFORE_PATH + 1);
        return read(request, rev, TreePath.decode(parts[SLASHES_BEFORE_PATH]), recursive, lastCommit, page);
    }

    /** With either option, even as {@code false}, a file is listed too. So a generated client can count on one type of answer. */
    private Uni<RestResponse<List<TreeEntry>>> read(
            ReadRequest request,
            String rev,
            TreePath path,
            @Nullable Boolean recursive,
            @Nullable Boolean lastCommit,
            Page page) {
        boolean alwaysList = recursive != null || lastCommit != null;
        ListingHandler.Options options = new ListingHandler.Options(
                path, Boolean.TRUE.equals(recursive), Boolean.TRUE.equals(lastCommit), page.fetch() - 1);
        return revisions
                .resolvePage(request, page.after(), List.of(Revision.parse("rev", rev)))
                .chain(read -> read.call(new PathHandler.FindPath(read.target(), read.commit(), path))
                        .invoke(entry -> read.http()
                                .response()
                                .putHeader("Holdfast-Entry-Type", entry.type().label()))
                        .chain(entry -> alwaysList || entry.type() == EntryType.DIRECTORY
                                ? read.unlessCached(() -> list(read, options))
                                : unlessCached(read.http(), etag(entry.sha()), () -> sendFile(read, entry))));
    }

    private static Uni<RestResponse<List<TreeEntry>>> list(ResolvedRead read, ListingHandler.Options options) {
        return read.result(
                        new ListingHandler.ListFiles(read.target(), read.commit(), options, read.position()),
                        ListingHandler.Listing.class)
                .map(listing -> read.page(listing.entries(), listing.next()));
    }

    private static <T> Uni<RestResponse<T>> sendFile(ResolvedRead read, TreeEntry entry) {
        String name = TreePath.of(entry.name().getBytes(UTF_8)).encoded().replace("*", "%2A");
        read.http().response().putHeader("Content-Disposition", "attachment; filename*=UTF-8''" + name);
        if (entry.type() == EntryType.SUBMODULE) {
            Buffer text = Buffer.buffer(TreeEntry.submoduleText(entry.sha().hex()));
            return ContentResponses.stream(
                    read.http(),
                    MediaType.APPLICATION_OCTET_STREAM,
                    null,
                    just(Multi.createFrom().item(text)));
        }
        return read.stream(
                new BlobHandler.ReadBlob(read.target(), entry.sha()), MediaType.APPLICATION_OCTET_STREAM, entry.size());
    }
}

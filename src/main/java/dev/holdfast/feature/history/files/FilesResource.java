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
import org.jboss.resteasy.reactive.RestResponse;

/** The routes that read a commit's files and directories. */
@Path("/repositories/{id}/commits/{rev}/files")
@Tag(name = "Reading")
public class FilesResource {
    /** The number of slashes in {@code /api/v1/repositories/7/commits/<rev>/files/}. */
    private static final int SLASHES_BEFORE_PATH = 8;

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
            @BeanParam Page page) {
        return read(request, rev, new TreePath(""), page);
    }

    /** The path is read from the raw URL, because Jakarta REST mangles bytes that are not UTF-8 and cuts a path at a semicolon. */
    @GET
    @Path("/{path:.+}")
    @Needs(Scope.READ)
    @Operation(operationId = "getFile", summary = "Read a file's bytes, or list a directory")
    public Uni<RestResponse<List<TreeEntry>>> file(
            @BeanParam ReadRequest request,
            @Parameter(description = Revision.DESCRIPTION) @RestPath String rev,
            @BeanParam Page page) {
        String[] parts = request.http().normalizedPath().split("/", SLASHES_BEFORE_PATH + 1);
        return read(request, rev, TreePath.decode(parts[SLASHES_BEFORE_PATH]), page);
    }

    private Uni<RestResponse<List<TreeEntry>>> read(ReadRequest request, String rev, TreePath path, Page page) {
        int limit = page.fetch();
        return revisions
                .resolvePage(request, page.after(), List.of(Revision.parse("rev", rev)))
                .chain(read -> read.call(
                                new PathHandler.ReadPath(read.target(), read.commit(), path, read.offset(), limit))
                        .chain(found -> respond(read, found, limit - 1)));
    }

    private static Uni<RestResponse<List<TreeEntry>>> respond(ResolvedRead read, PathHandler.Found found, int limit) {
        TreeEntry entry = found.entry();
        read.http().response().putHeader("Holdfast-Entry-Type", entry.type().label());
        boolean directory = entry.type() == EntryType.DIRECTORY;
        return unlessCached(
                read.http(),
                etag(entry.sha()),
                () -> directory ? just(directoryPage(read, found, limit)) : sendFile(read, entry));
    }

    /** A tree never changes, so an entry's position in the tree is a stable cursor. */
    private static RestResponse<List<TreeEntry>> directoryPage(ResolvedRead read, PathHandler.Found found, int limit) {
        List<TreeEntry> shown = found.children().stream().limit(limit).toList();
        boolean more = found.cutShort() || shown.size() < found.children().size();
        return read.page(shown, more ? read.offset() + shown.size() : null);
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

package dev.holdfast.feature.history.archive;

import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.ResolvedRead;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.enums.SchemaType;
import org.eclipse.microprofile.openapi.annotations.media.Content;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that downloads a commit's files as an archive. */
@Path("/repositories/{id}/archive")
@Tag(name = "Reading")
public class ArchiveResource {
    private static final String PREFIX = "Put before each path. End it with a slash to make it a directory.";

    private final RevisionResolver revisions;

    ArchiveResource(RevisionResolver revisions) {
        this.revisions = revisions;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "getArchive", summary = "Download a commit's files as an archive")
    @APIResponse(
            responseCode = "200",
            description = "The archive, as `application/gzip` or `application/zip`.",
            content =
                    @Content(
                            mediaType = "application/*",
                            schema = @Schema(type = SchemaType.STRING, format = "binary")))
    public Uni<RestResponse<String>> archive(
            @BeanParam ReadRequest request,
            @Parameter(description = Revision.DESCRIPTION + " `HEAD` by default.") @RestQuery @Nullable String rev,
            @Parameter(description = "`tar.gz` by default, or `zip`.") @RestQuery @Nullable String format,
            @Parameter(description = "Only this file or directory.") @RestQuery @Nullable String path,
            @Parameter(description = PREFIX) @RestQuery @Nullable String prefix) {
        ArchiveHandler.Options options =
                new ArchiveHandler.Options(ArchiveFormat.parse(format), request.path(), SafeNames.prefix(prefix));
        return revisions
                .resolve(request, Revision.orHead("rev", rev))
                .chain(read -> read.unlessCached(() -> send(read, options)));
    }

    private static Uni<RestResponse<String>> send(ResolvedRead read, ArchiveHandler.Options options) {
        boolean checkOnly = read.http().request().method().equals(HttpMethod.HEAD);
        read.http()
                .response()
                .putHeader("Content-Disposition", "attachment; filename=\"" + fileName(read, options) + "\"");
        return read.stream(
                new ArchiveHandler.Archive(read.target(), read.commit(), options, checkOnly),
                options.format().mediaType,
                null);
    }

    /** The prefix names the file, as far as it is plain ASCII. Without one, the commit does. */
    private static String fileName(ResolvedRead read, ArchiveHandler.Options options) {
        String name = options.prefix().replaceAll("[^\\w.+]+", "-").replaceAll("^[-.]+|[-.]+$", "");
        return (name.isEmpty() ? read.commit().hex() : name) + "." + options.format().extension;
    }
}

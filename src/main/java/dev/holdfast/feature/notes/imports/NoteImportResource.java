package dev.holdfast.feature.notes.imports;

import dev.holdfast.feature.notes.imports.ImportTally.ImportReport;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.http.Streams;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.enums.SchemaType;
import org.eclipse.microprofile.openapi.annotations.media.Content;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.parameters.RequestBody;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;

/** The route that imports notes. */
@Path("/notes")
@Tag(name = "Notes")
public class NoteImportResource {
    private final NoteImporter importer;

    NoteImportResource(NoteImporter importer) {
        this.importer = importer;
    }

    @POST
    @Path("/import")
    @Needs(Scope.WRITE)
    @RequestBody(
            required = true,
            description =
                    "Notes in UTF-8, of any number: one a line, or a JSON array. Which it is goes by the content.",
            content = {
                @Content(
                        mediaType = "application/x-ndjson",
                        schema = @Schema(type = SchemaType.STRING, format = "binary")),
                @Content(
                        mediaType = "application/json",
                        schema = @Schema(type = SchemaType.ARRAY, implementation = ImportedNote.class))
            })
    @Operation(operationId = "importNotes", summary = "Import a stream of notes, skipping those imported before")
    public Uni<ImportReport> importAll(@Context Caller caller, @Context HttpServerRequest request) {
        return importer.run(caller, Streams.body(request));
    }
}

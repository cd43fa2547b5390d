package dev.holdfast.feature.notes;

import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.HttpEdge;
import dev.holdfast.platform.http.Page;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PATCH;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Content;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The routes that create, read, change and delete notes. */
@Path("/notes")
@Tag(name = "Notes")
public class NotesResource {
    private final NoteService notes;

    NotesResource(NoteService notes) {
        this.notes = notes;
    }

    public static class NoteQuery {
        @RestQuery("noteable_type")
        @Nullable
        String noteableType;

        @RestQuery("noteable_id")
        @Nullable
        String noteableId;

        @RestQuery("discussion_id")
        @Nullable
        String discussionId;

        @RestQuery("project_id")
        @Nullable
        Long projectId;

        NotesTable.Filter filter() {
            NoteableType type =
                    noteableType == null ? null : Input.constant("noteable_type", noteableType, NoteableType.class);
            String id = noteableId == null
                    ? null
                    : Input.required("noteable_type", type).storedId(ForeignId.check("noteable_id", noteableId));
            String discussion = discussionId == null ? null : ForeignId.check("discussion_id", discussionId);
            return new NotesTable.Filter(type, id, discussion, projectId);
        }
    }

    @POST
    @Needs(Scope.WRITE)
    @APIResponse(
            responseCode = "201",
            description = "The note is stored, and its commits are protected.",
            content = @Content(mediaType = "application/json", schema = @Schema(implementation = Note.class)))
    @Operation(operationId = "createNote", summary = "Write a note, and pin the commits of its position")
    public Uni<RestResponse<Note>> create(@Context Caller caller, NewNote request) {
        return notes.create(caller, request.check(caller))
                .map(note -> RestResponse.ResponseBuilder.create(RestResponse.Status.CREATED, note)
                        .header("Location", HttpEdge.API + "/notes/" + note.id())
                        .build());
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listNotes", summary = "List notes, in the order in which they were stored")
    public Uni<RestResponse<List<Note>>> list(
            @Context Caller caller, @BeanParam NoteQuery query, @BeanParam Page page) {
        return notes.list(caller, query.filter(), page.afterNumber(0), page.fetch())
                .map(found -> page.of(found, Note::id, NotesTable.reachedPageBytes(found)));
    }

    @GET
    @Path("/{id}")
    @Needs(Scope.READ)
    @Operation(operationId = "getNote", summary = "Read one note")
    public Uni<Note> get(@Context Caller caller, @RestPath long id) {
        return notes.get(caller, id);
    }

    @PATCH
    @Path("/{id}")
    @Needs(Scope.WRITE)
    @Operation(operationId = "updateNote", summary = "Change a note's body or its sharding key")
    public Uni<Note> update(@Context Caller caller, @RestPath long id, NoteChange change) {
        return notes.update(caller, id, change);
    }

    @DELETE
    @Path("/{id}")
    @Needs(Scope.WRITE)
    @Operation(operationId = "deleteNote", summary = "Delete a note, and release its pins")
    public Uni<Void> delete(@Context Caller caller, @RestPath long id) {
        return notes.delete(caller, id);
    }
}

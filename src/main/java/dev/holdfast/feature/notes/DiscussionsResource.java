package dev.holdfast.feature.notes;

import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;

/** The routes that resolve and reopen a discussion, which is all the notes with one discussion ID. */
@Path("/discussions/{id}")
@Tag(name = "Notes")
public class DiscussionsResource {
    private final NoteService notes;

    DiscussionsResource(NoteService notes) {
        this.notes = notes;
    }

    @POST
    @Path("/resolve")
    @Needs(Scope.WRITE)
    @Operation(operationId = "resolveDiscussion", summary = "Resolve every note of a discussion")
    public Uni<Resolution> resolve(@Context Caller caller, @RestPath String id) {
        return notes.resolve(caller, ForeignId.check("id", id), true);
    }

    @POST
    @Path("/unresolve")
    @Needs(Scope.WRITE)
    @Operation(operationId = "unresolveDiscussion", summary = "Open a discussion again")
    public Uni<Resolution> unresolve(@Context Caller caller, @RestPath String id) {
        return notes.resolve(caller, ForeignId.check("id", id), false);
    }
}

package dev.holdfast.feature.events;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.Page;
import dev.holdfast.store.events.Event;
import dev.holdfast.store.events.EventFeed;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The REST API of the event feed. */
@Path("/events")
@Tag(name = "Events")
public class EventsResource {
    private static final String AFTER =
            "The last ID seen, or the last `Holdfast-Next-After`. Without it, the oldest event that is kept comes first.";

    private final EventFeed feed;

    EventsResource(EventFeed feed) {
        this.feed = feed;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listEvents", summary = "Follow what was committed, oldest first")
    public Uni<RestResponse<List<Event>>> list(
            @Context Caller caller,
            @Parameter(description = AFTER) @RestQuery @Nullable Long after,
            @Parameter(description = "Only this repository's events.") @RestQuery("repository_id") @Nullable
                    Long repositoryId,
            @BeanParam Page page) {
        Long start = page.after().isEmpty() ? after : Long.valueOf(page.afterNumber(0));
        if (start != null && start < 0) {
            throw Input.invalid("after", "must be an event's ID, or 0");
        }
        Long[] only = repositoryId == null ? caller.visibleIds() : onlyIfVisible(caller, repositoryId);
        return feed.read(start, only, page.fetch() - 1).map(slice -> answer(slice, page));
    }

    private static Long[] onlyIfVisible(Caller caller, long id) {
        return caller.sees(new RepositoryId(id)) ? new Long[] {id} : new Long[0];
    }

    private static RestResponse<List<Event>> answer(EventFeed.Slice slice, Page page) {
        RestResponse<List<Event>> response =
                slice.more() ? page.withNext(slice.events(), Event::id) : RestResponse.ok(slice.events());
        response.getHeaders().putSingle("Holdfast-Next-After", slice.position());
        return response;
    }
}

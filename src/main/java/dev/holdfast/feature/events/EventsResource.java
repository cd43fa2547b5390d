package dev.holdfast.feature.events;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Capacity;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.Page;
import dev.holdfast.store.events.Event;
import dev.holdfast.store.events.EventFeed;
import dev.holdfast.store.events.EventFilter;
import dev.holdfast.store.events.EventType;
import dev.holdfast.store.events.EventWaiters;
import dev.holdfast.store.events.EventWaiters.Pace;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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
            "The last ID seen, the last `Holdfast-Next-After`, or `latest` for the feed's end."
                    + " Without it, the oldest event that is kept comes first.";
    private static final String TYPES = "Only events of these types, separated by commas.";
    private static final String WAIT = "If there is no event yet, how many seconds to wait for one. At most 60.";
    private static final int MAX_WAIT_SECONDS = 60;

    /** The memory that one event, ref change or SHA needs in an answer, counting every copy of it. */
    private static final int BYTES_PER_ITEM = 512;

    private final EventFeed feed;
    private final EventWaiters waiters;
    private final Capacity capacity;

    EventsResource(EventFeed feed, EventWaiters waiters, Capacity capacity) {
        this.feed = feed;
        this.waiters = waiters;
        this.capacity = capacity;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listEvents", summary = "Follow what was committed, oldest first")
    public Uni<RestResponse<List<Event>>> list(
            @Context Caller caller,
            @Parameter(description = AFTER) @RestQuery @Nullable String after,
            @Parameter(description = "Only this repository's events.") @RestQuery("repository_id") @Nullable
                    Long repositoryId,
            @Parameter(description = TYPES) @RestQuery @Nullable String types,
            @Parameter(description = WAIT) @RestQuery @Nullable Long wait,
            @BeanParam Page page,
            @Context RoutingContext request) {
        Uni<Long> start = page.after().isEmpty() ? start(after) : just(cursor(page));
        EventFilter filter = new EventFilter(parseTypes(types), visible(caller, repositoryId));
        int limit = page.fetch() - 1;
        Duration patience = Duration.ofSeconds(wait == null ? 0 : Input.between("wait", wait, 0, MAX_WAIT_SECONDS));
        if (patience.isZero()) {
            return start.chain(cursor -> feed.read(cursor, filter, limit)).map(slice -> answer(slice, page));
        }
        capacity.countAsWaiting(request);
        return start.chain(cursor -> waiters.await(cursor, filter, limit, patience, Pace.PROMPT))
                .invoke(slice -> capacity.claimMemory(request, (long) slice.weight() * BYTES_PER_ITEM))
                .map(slice -> answer(slice, page));
    }

    private static long cursor(Page page) {
        long id = page.afterNumber(0);
        if (id < 0) {
            throw Page.badCursor();
        }
        return id;
    }

    private Uni<Long> start(@Nullable String after) {
        if (after == null || after.isBlank()) {
            return just(EventFeed.OLDEST);
        }
        String text = after.strip();
        if (text.equalsIgnoreCase("latest")) {
            return feed.newest();
        }
        if (!text.matches("\\+?\\d+")) {
            throw Input.invalid("after", "must be an event's ID, 0, or latest");
        }
        return just(Input.number("after", text));
    }

    private static @Nullable Set<EventType> parseTypes(@Nullable String labels) {
        return labels == null || labels.isBlank()
                ? null
                : Stream.of(labels.split(",", -1))
                        .map(label -> Input.constant("types", label, EventType.class))
                        .collect(Collectors.toSet());
    }

    /** The repositories whose events the caller asks for and may see, or null for all. */
    private static @Nullable Set<RepositoryId> visible(Caller caller, @Nullable Long only) {
        if (only == null) {
            return caller.repositoryIds();
        }
        RepositoryId id = new RepositoryId(only);
        return caller.sees(id) ? Set.of(id) : Set.of();
    }

    private static RestResponse<List<Event>> answer(EventFeed.Slice slice, Page page) {
        RestResponse<List<Event>> response =
                slice.more() ? page.withNextAfter(slice.events(), slice.position()) : RestResponse.ok(slice.events());
        response.getHeaders().putSingle("Holdfast-Next-After", slice.position());
        return response;
    }
}

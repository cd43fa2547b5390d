package dev.holdfast.platform.access;

import static dev.holdfast.platform.async.Unis.deferred;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.http.HttpEdge;
import dev.holdfast.platform.http.RequestEnd;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import dev.holdfast.platform.limits.RepositoryShares;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.ws.rs.Priorities;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jboss.resteasy.reactive.server.ServerRequestFilter;

/**
 * The limit on the work that a node takes on. Work beyond the limit is refused at once with a 429, so queues stay short and an overload
 * ends when its cause does. An API call counts only once its body has arrived, so a client that stalls holds no place.
 */
// This scope creates the bean on first use. The native build creates filters before there are any settings.
@ApplicationScoped
public class Capacity {
    private static final Pattern REPOSITORY_PATH = Pattern.compile(HttpEdge.API + "/repositories/(\\d{1,18})(?!\\d)");

    /** The memory that one pin needs during a request, counting every copy of it. */
    private static final int BYTES_PER_PIN = 1024;

    /** A request that only waits costs a socket and little else, so a node takes many more of those. */
    private static final int MAX_WAITING = 3000;

    /** The key under which a request has the limit that it counts against. */
    private static final String LIMIT = Capacity.class.getName();

    private final Semaphore requests;
    private final Semaphore waiting = new Semaphore(MAX_WAITING);
    private final RepositoryShares repositories;
    private final MemoryBudget memory;

    Capacity(Settings settings, MemoryBudget memory) {
        this.memory = memory;
        this.requests = new Semaphore(settings.node().maxRequests());
        this.repositories = new RepositoryShares(settings.node().maxRequests() / 2);
    }

    @ServerRequestFilter(priority = Priorities.ENTITY_CODER + 1, nonBlocking = true)
    void admitCall(RoutingContext request) {
        admit(request);
        Matcher repository = REPOSITORY_PATH.matcher(request.normalizedPath());
        if (repository.lookingAt()) {
            RequestEnd.whenOver(request, repositories.take(new RepositoryId(Long.parseLong(repository.group(1)))));
        }
    }

    /** Counts the request until it is over. */
    public void admit(RoutingContext request) {
        if (!requests.tryAcquire()) {
            throw Cause.RESOURCE_EXHAUSTED.because(
                    "This node has as many requests in flight as it may. Try again shortly.");
        }
        request.put(LIMIT, requests);
        RequestEnd.whenOver(request, () -> leave(request));
    }

    /** Counts an admitted request among those that only wait, and gives its place to another. Call it on the request's event loop. */
    public void countAsWaiting(RoutingContext request) {
        if (!waiting.tryAcquire()) {
            throw Cause.RESOURCE_EXHAUSTED.because(
                    "This node has as many waiting readers as it may. Try again shortly, or on another node.");
        }
        leave(request);
        request.put(LIMIT, waiting);
        RequestEnd.whenOver(request, () -> leave(request));
    }

    /** Claims memory until the request is over. The limit on requests does not bound the answers of waiting ones, so this does. */
    public void claimMemory(RoutingContext request, long bytes) {
        MemoryClaim claim = memory.claim();
        claim.take(bytes);
        RequestEnd.whenOver(request, claim::close);
    }

    private static void leave(RoutingContext request) {
        Semaphore limit = request.remove(LIMIT);
        if (limit != null) {
            limit.release();
        }
    }

    /** Runs the work within the repository's share. This is for requests whose path does not hold the repository's ID. */
    public <T> Uni<T> inRepository(RepositoryId repositoryId, Supplier<Uni<T>> work) {
        return deferred(() -> {
            Runnable giveBack = repositories.take(repositoryId);
            return deferred(work::get).onTermination().invoke(giveBack);
        });
    }

    /** Runs the work with a claim on the memory for that many pins. */
    public <T> Uni<T> withPins(int count, Supplier<Uni<T>> work) {
        return memory.holding((long) count * BYTES_PER_PIN, work);
    }
}

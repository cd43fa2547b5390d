package dev.holdfast.feature.git.http;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.git.GitService;
import dev.holdfast.feature.git.protocol.StartDeadline;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Capacity;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.http.ProblemResponses;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.GitPath;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The three routes of smart HTTP. They are plain Vert.x routes, so that bodies stream both ways. */
@Singleton
class GitRoutes {
    private static final Pattern ROUTE =
            Pattern.compile(GitPath.ROOT + "(.+)/(info/refs|git-upload-pack|git-receive-pack)");
    private static final Pattern LFS = Pattern.compile(GitPath.ROOT + ".+/info/lfs/(objects|locks)(/.*)?");

    private final GitService git;
    private final Catalog catalog;
    private final Capacity capacity;
    private final MeterRegistry metrics;

    GitRoutes(GitService git, Catalog catalog, Capacity capacity, MeterRegistry metrics) {
        this.git = git;
        this.catalog = catalog;
        this.capacity = capacity;
        this.metrics = metrics;
    }

    void register(@Observes Router router) {
        router.route(GitPath.ROOT + "*").handler(this::handle);
    }

    private void handle(RoutingContext context) {
        deferred(() -> serve(context))
                .subscribe()
                .with(last -> context.response().end(last), failure -> ProblemResponses.send(context, failure));
    }

    /** The result is the bytes that end the response. */
    private Uni<Buffer> serve(RoutingContext context) {
        Matcher route = ROUTE.matcher(context.normalizedPath());
        if (!route.matches()) {
            return just(refuseOtherPath(context));
        }
        SmartHttpExchange exchange = new SmartHttpExchange(context.request(), route.group(2), metrics);
        StartDeadline deadline = new StartDeadline();
        Caller caller = Caller.of(context);
        capacity.admit(context);
        return deadline.bound(GitPath.resolve(catalog, caller, route.group(1)))
                .chain(id -> exchange.passTo(git, caller, id, deadline))
                .onItemOrFailure()
                .invoke((last, failure) -> exchange.countOutcome(failure));
    }

    /** Git LFS shows a message only if the message comes in LFS's own format. */
    private static Buffer refuseOtherPath(RoutingContext context) {
        if (!LFS.matcher(context.normalizedPath()).matches()) {
            throw ErrorCode.NOT_FOUND.because(
                    "This is a clone URL at most. Give it to git, which must speak smart HTTP.");
        }
        context.request().resume();
        context.response()
                .setStatusCode(ErrorCode.NOT_FOUND.status())
                .putHeader("Content-Type", "application/vnd.git-lfs+json");
        String why = "Holdfast does not serve Git LFS. Set lfs.url to an LFS server, or commit the files themselves.";
        return JsonObject.of("message", why).toBuffer();
    }
}

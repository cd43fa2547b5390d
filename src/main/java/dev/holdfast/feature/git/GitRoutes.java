package dev.holdfast.feature.git;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.deferred;
import dev.holdfast.feature.git.fetch.ProtocolV2;
import dev.holdfast.feature.git.protocol.StartDeadline;
import dev.holdfast.feature.git.fetch.UploadPackHandler;
import dev.holdfast.feature.git.protocol.AdvertisementHandler;
import dev.holdfast.feature.git.protocol.KeepAlive;
import dev.holdfast.feature.git.push.PushService;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Capacity;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.async.Streams;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.ProblemResponses;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.GitPath;
import dev.holdfast.store.catalog.Placement;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The three routes of smart HTTP. They are Vert.x's own, so that bodies stream both ways. */
@Singleton
class GitRoutes {
    private static final String UPLOAD_PACK = "git-upload-pack";
    private static final String RECEIVE_PACK = "git-receive-pack";
    private static final Pattern ROUTE =
            Pattern.compile(GitPath.ROOT + "(.+)/(info/refs|" + UPLOAD_PACK + "|" + RECEIVE_PACK + ")");
    private static final Pattern LFS = Pattern.compile(GitPath.ROOT + ".+/info/lfs/(objects|locks)(/.*)?");

    private final Vertx vertx;
    private final Catalog catalog;
    private final ReadRouter reads;
    private final PushService pushes;
    private final Capacity capacity;
    private final MeterRegistry metrics;

    GitRoutes(
            Vertx vertx,
            Catalog catalog,
            ReadRouter reads,
            PushService pushes,
            Capacity capacity,
            MeterRegistry metrics) {
        this.vertx = vertx;
        this.catalog = catalog;
        this.reads = reads;
        this.pushes = pushes;
        this.capacity = capacity;
        this.metrics = metrics;
    }

    private record Exchange(
            HttpServerRequest request, String service, boolean advertisement, Multi<Buffer> body, StartDeadline start) {
        boolean version2() {
            return List.of(Objects.toString(request.getHeader("Git-Protocol"), "")
                            .split(":", -1))
                    .contains("version=2");
        }

        boolean gzip() {
            return Objects.toString(request.getHeader("Content-Encoding"), "")
                    .toLowerCase(Locale.ROOT)
                    .endsWith("gzip");
        }
    }

    void register(@Observes Router router) {
        router.route(GitPath.ROOT + "*")
                .handler(context -> deferred(() -> serve(context))
                        .subscribe()
                        .with(
                                last -> context.response().end(last),
                                failure -> ProblemResponses.send(context, failure)));
    }

    /** Gives the bytes that end the answer. A short one is all in these, and so leaves in one piece. */
    private Uni<Buffer> serve(RoutingContext context) {
        Matcher route = ROUTE.matcher(context.normalizedPath());
        if (!route.matches()) {
            if (LFS.matcher(context.normalizedPath()).matches()) {
                return just(refuseLfs(context));
            }
            throw ErrorCode.NOT_FOUND.because(
                    "This is a clone URL at most. Give it to git, which must speak smart HTTP.");
        }
        Exchange exchange = exchange(context.request(), route.group(2));
        Caller caller = Caller.of(context);
        capacity.admit(context);
        return exchange.start()
                .bound(GitPath.resolve(catalog, caller, route.group(1)))
                .invoke(() -> caller.require(exchange.service().equals(RECEIVE_PACK) ? Scope.WRITE : Scope.READ))
                .chain(id -> capacity.inRepository(
                        id,
                        () -> exchange.start()
                                .bound(catalog.placement(id))
                                .chain(placement -> answer(exchange, placement, caller))))
                .invoke(last -> countBytes("out", last))
                .onItemOrFailure()
                .invoke((done, failure) -> count(exchange, failure));
    }

    /** Git LFS shows a message only if it comes in its own format. */
    private static Buffer refuseLfs(RoutingContext context) {
        context.request().resume();
        context.response()
                .setStatusCode(ErrorCode.NOT_FOUND.status())
                .putHeader("Content-Type", "application/vnd.git-lfs+json");
        return JsonObject.of(
                        "message",
                        "Holdfast does not serve Git LFS. Set lfs.url to an LFS server, or commit the files themselves.")
                .toBuffer();
    }

    private Exchange exchange(HttpServerRequest request, String action) {
        boolean advertisement = action.equals("info/refs");
        String service = advertisement ? Objects.toString(request.getParam("service"), "") : action;
        if (!Set.of(UPLOAD_PACK, RECEIVE_PACK).contains(service)) {
            throw Input.invalid(
                    "service", "must be " + UPLOAD_PACK + " or " + RECEIVE_PACK + ": only smart HTTP is served");
        }
        HttpMethod expected = advertisement ? HttpMethod.GET : HttpMethod.POST;
        if (!request.method().equals(expected)) {
            throw ProblemResponses.wrongMethod(List.of(expected.name()));
        }
        // A page of another site cannot send this type without asking first, so it cannot push with a browser's
        // credentials.
        if (!advertisement
                && !Objects.toString(request.getHeader("Content-Type"), "")
                        .startsWith("application/x-" + service + "-request")) {
            throw Input.invalid("Content-Type", "must be application/x-" + service + "-request");
        }
        Multi<Buffer> body = advertisement
                ? Multi.createFrom().empty()
                : Streams.body(request).invoke(chunk -> countBytes("in", chunk));
        return new Exchange(request, service, advertisement, body, new StartDeadline());
    }

    private Uni<Buffer> answer(Exchange exchange, Placement placement, Caller caller) {
        ReplicaTarget target = placement.target();
        boolean push = exchange.service().equals(RECEIVE_PACK);
        if (exchange.advertisement() && !push && exchange.version2()) {
            head(exchange);
            return just(ProtocolV2.capabilities());
        }
        if (exchange.advertisement()) {
            return exchange.start()
                    .bound(reads.output(placement, new AdvertisementHandler.Advertise(target, push)))
                    .chain(output -> stream(exchange, output));
        }
        HttpServerResponse response = exchange.request().response();
        KeepAlive keepAlive = new KeepAlive(response, () -> head(exchange).setChunked(true));
        if (push) {
            return keepAlive
                    .during(
                            vertx,
                            pushes.receive(
                                    placement, exchange.body(), exchange.gzip(), caller, exchange.start(), keepAlive))
                    .invoke(() -> {
                        if (!response.headWritten()) {
                            head(exchange);
                        }
                    });
        }
        UploadPackHandler.Upload upload = new UploadPackHandler.Upload(target, exchange.version2(), exchange.gzip());
        return exchange.start()
                .bound(reads.open(placement, upload, exchange.body()))
                .chain(opened -> keepAlive.during(vertx, stream(exchange, keepAlive.between(opened.output()))));
    }

    private Uni<Buffer> stream(Exchange exchange, Multi<Buffer> output) {
        return Streams.write(
                        output.invoke(chunk -> countBytes("out", chunk)),
                        head(exchange).setChunked(true))
                .replaceWith(Buffer::buffer);
    }

    /**
     * The head goes out with the first bytes, so a failure before them still gets its status. It tells nginx not to buffer,
     * which would hold back keep-alives and progress.
     */
    private static HttpServerResponse head(Exchange exchange) {
        return exchange.request()
                .response()
                .putHeader(
                        "Content-Type",
                        "application/x-" + exchange.service()
                                + (exchange.advertisement() ? "-advertisement" : "-result"))
                .putHeader("Cache-Control", "no-store")
                .putHeader("X-Accel-Buffering", "no");
    }

    private void count(Exchange exchange, @Nullable Throwable failure) {
        String outcome = failure == null
                ? "ok"
                : Problem.find(failure)
                        .map(Problem::code)
                        .orElse(ErrorCode.INTERNAL)
                        .label();
        String service = exchange.advertisement() ? "advertisement" : exchange.service();
        metrics.counter("holdfast.git.requests", "service", service, "outcome", outcome)
                .increment();
    }

    private void countBytes(String direction, Buffer chunk) {
        metrics.counter("holdfast.git.bytes", "direction", direction).increment(chunk.length());
    }
}

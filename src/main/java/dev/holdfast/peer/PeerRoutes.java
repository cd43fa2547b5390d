package dev.holdfast.peer;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.fromFuture;
import static java.util.Objects.requireNonNull;

import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.RequestAdmission;
import dev.holdfast.platform.http.RequestEnd;
import dev.holdfast.platform.http.SlowReaders;
import dev.holdfast.platform.http.Streams;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.logging.RequestId;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.LongFunction;

/**
 * The HTTP routes on which this node answers the {@link PeerProtocol}. Only a connection with the peers' TLS gets here. A node that
 * runs alone does not register them.
 *
 * <p>The calling node has passed its guard for this node, so requests go straight to {@link LocalStorage}.
 */
@Singleton
class PeerRoutes {
    /** A request lies in memory as it arrived, as the parser's input, and as its record. */
    private static final int COPIES = 3;
    /** A peer whose machine has died in the middle of a request never closes its connection. */
    private static final Duration ARRIVE_WITHIN = Duration.ofMinutes(1);

    private final LocalStorage storage;
    private final PeerProtocol protocol;
    private final RequestAdmission admission;
    private final Settings.Node self;
    private final RelayedReaders readers;
    private final MemoryBudget memory;

    PeerRoutes(
            LocalStorage storage,
            PeerProtocol protocol,
            RequestAdmission admission,
            Settings settings,
            RelayedReaders readers,
            MemoryBudget memory) {
        this.admission = admission;
        this.storage = storage;
        this.protocol = protocol;
        this.self = settings.node();
        this.readers = readers;
        this.memory = memory;
    }

    void register(@Observes Router router) {
        if (self.cluster() != null) {
            router.route("/peer/*").handler(this::admit);
            router.post(PeerProtocol.CALLS + ":name").handler(this::call);
            router.post(PeerProtocol.TRANSFERS + ":name").handler(this::transfer);
        }
    }

    private void admit(RoutingContext context) {
        HttpServerRequest request = context.request();
        SlowReaders.markAsPeer(request.connection());
        if (!self.name().equals(request.getHeader(PeerProtocol.RECIPIENT))) {
            String detail = "The node " + self.name() + " answers at another node's address. Check HOLDFAST_NODE_URL.";
            refuse(context, Cause.UNAVAILABLE.because(detail).nothingChanged().blaming(Blame.NODE));
        } else if (!admission.admit(context, true)) {
            refuse(context, RequestAdmission.refusal().nothingChanged().blaming(Blame.NODE));
        } else {
            RequestId.set(request.getHeader(PeerProtocol.REQUEST_ID));
            context.next();
        }
    }

    private void call(RoutingContext context) {
        HttpServerRequest request = context.request();
        Function<Buffer, Uni<?>> handle = json ->
                storage.call((Storage.Call<?>) protocol.decodeRequest(json, storage.callType(wireName(context))));
        withJson(request, "Content-Length", length -> fromFuture(request.resume()::body), handle)
                .subscribe()
                .with(answer -> context.response().end(protocol.encode(answer)), failure -> refuse(context, failure));
    }

    private void transfer(RoutingContext context) {
        HttpServerRequest request = context.request();
        String id = Objects.requireNonNullElse(request.getHeader(PeerProtocol.TRANSFER_ID), "");
        Function<Buffer, Uni<? extends Multi<Buffer>>> open = json -> storage.open(
                protocol.decodeRequest(json, storage.transferType(wireName(context))), Streams.body(request));
        withJson(request, PeerProtocol.REQUEST_LENGTH, length -> readTransferJson(request, length), open)
                .subscribe()
                .with(output -> send(output, context, id), failure -> refuse(context, failure));
    }

    /**
     * Claims the memory for the request's JSON, reads the JSON, and runs the work on it. The claim lasts until the work ends, even if the
     * peer has gone away.
     */
    private <T> Uni<T> withJson(
            HttpServerRequest request,
            String lengthHeader,
            LongFunction<Uni<Buffer>> read,
            Function<Buffer, Uni<? extends T>> work) {
        return deferred(() -> {
            long length = Input.number(lengthHeader, request.getHeader(lengthHeader));
            return memory.holding(
                    COPIES * length,
                    () -> read.apply(length)
                            .ifNoItem()
                            .after(ARRIVE_WITHIN)
                            .failWith(() -> hangUp(request))
                            .<T>chain(work));
        });
    }

    /** The part of the JSON that has arrived would stay in memory for as long as the connection is open. */
    private static Problem hangUp(HttpServerRequest request) {
        request.connection().close();
        return peerGone().nothingChanged();
    }

    /** Reads the JSON at the start of a transfer's body. The peer sends nothing more until it has the response's head. */
    private static Uni<Buffer> readTransferJson(HttpServerRequest request, long length) {
        return Uni.createFrom().emitter(emitter -> {
            Buffer json = Buffer.buffer();
            request.exceptionHandler(closed -> emitter.fail(peerGone()));
            request.handler(chunk -> {
                if (json.appendBuffer(chunk).length() >= length) {
                    request.pause().handler(null);
                    emitter.complete(json);
                }
            });
            request.resume();
        });
    }

    /** The output is cancelled if the peer goes away. A transfer may work for long before it writes, and would not notice by itself. */
    private void send(Multi<Buffer> output, RoutingContext context, String id) {
        HttpServerResponse response = context.response();
        response.setChunked(true).write(Buffer.buffer());
        Cancellable sending = readers.track(id, progress -> Streams.write(output, response, progress))
                .onFailure()
                .invoke(failure ->
                        response.putTrailer(PeerProtocol.FAILURE, protocol.encodeFailure(Problem.of(failure))))
                .subscribe()
                .with(done -> response.end(), failure -> response.end());
        RequestEnd.whenOver(context, sending::cancel);
    }

    /** The rest of the request is read and dropped, so that the connection can carry the next one. */
    private void refuse(RoutingContext context, Throwable failure) {
        if (!context.request().isEnded()) {
            context.request().handler(dropped -> {}).resume();
        }
        Problem problem = context.response().closed() ? peerGone() : Problem.of(failure);
        context.response()
                .setStatusCode(problem.code().status())
                .putHeader(PeerProtocol.FAILURE, protocol.encodeFailure(problem))
                .end();
    }

    private static Problem peerGone() {
        return Cause.UNAVAILABLE.because("The peer went away.");
    }

    private static String wireName(RoutingContext context) {
        return requireNonNull(context.pathParam("name"));
    }
}

package dev.holdfast.peer;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.fromFuture;
import static dev.holdfast.platform.async.Unis.inBackground;

import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.ReadProgress;
import dev.holdfast.platform.http.Streams;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.logging.RequestId;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import java.net.URI;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A peer's storage, without its guard. It speaks the {@link PeerProtocol}, and turns every failure on the way into a {@link Problem}. */
final class RemoteStorage implements Storage {
    static final int CONNECT_MILLIS = 2000;

    private static final Duration SUBSCRIBE_WITHIN = Duration.ofSeconds(10);
    private static final Duration REPORT_EVERY = Duration.ofSeconds(1);

    /** A call in flight lies in memory as its record and as its JSON. */
    private static final int COPIES = 2;

    private final Set<HttpClientRequest> transfers = ConcurrentHashMap.newKeySet();
    private final String node;
    private final Uni<URI> url;
    private final Connector connector;
    private final PeerProtocol protocol;
    private final MemoryBudget memory;
    private final Vertx vertx;

    /** Gives a request on a connection that is ready to carry it. {@code host} is the authority of the node's URL. */
    interface Connector {
        Future<HttpClientRequest> request(String host, RequestOptions options);
    }

    /** {@code url} is subscribed to for each request, since a node may come back at another address. */
    RemoteStorage(
            String node, Uni<URI> url, Connector connector, PeerProtocol protocol, MemoryBudget memory, Vertx vertx) {
        this.node = node;
        this.url = url;
        this.connector = connector;
        this.protocol = protocol;
        this.memory = memory;
        this.vertx = vertx;
    }

    /** A call has a memory claim of its own, because it runs on after its client has gone and the request's claim has ended. */
    @Override
    public <T> Uni<T> call(Call<T> call) {
        return deferred(() -> {
            Buffer json = protocol.encode(call);
            return memory.holding((long) COPIES * json.length(), () -> send(call, json));
        });
    }

    private <T> Uni<T> send(Call<T> call, Buffer json) {
        return connect(PeerProtocol.CALLS, call)
                .chain(request -> fromFuture(() ->
                                request.send(json).map(this::requireAccepted).compose(HttpClientResponse::body))
                        .onCancellation()
                        .invoke(() -> PooledRequests.reset(request)))
                .map(body -> protocol.decode(body, DeclaredTypes.answerOf(call)))
                .onFailure()
                .transform(this::toProblem);
    }

    @Override
    public Uni<Multi<Buffer>> open(Transfer transfer, Multi<Buffer> input) {
        String id = UUID.randomUUID().toString();
        return connect(PeerProtocol.TRANSFERS, transfer)
                .chain(request -> offer(request.putHeader(PeerProtocol.TRANSFER_ID, id), protocol.encode(transfer))
                        .map(response ->
                                closeIfUnused(request, withProgressReports(id, exchange(request, response, input)))))
                .onFailure()
                .transform(this::toProblem);
    }

    boolean transferring() {
        return !transfers.isEmpty();
    }

    /** Ends every transfer with this peer. A transfer may rightly be silent for long, so it cannot notice a frozen peer by itself. */
    void abortTransfers() {
        transfers.forEach(PooledRequests::reset);
    }

    /** Nothing of the request has left this node yet, so a failure here has changed nothing. */
    private Uni<HttpClientRequest> connect(String path, Object request) {
        return url.chain(base -> request(base, path + WireNames.of(request.getClass())))
                .onFailure()
                .transform(failure -> toProblem(failure).nothingChanged().blaming(Blame.NODE));
    }

    /** If the connection is ready only after the caller has given up, the request is reset, so that the connection is not leaked. */
    private Uni<HttpClientRequest> request(URI base, String path) {
        RequestOptions options = new RequestOptions()
                .setMethod(HttpMethod.POST)
                .setAbsoluteURI(base.resolve(path).toString())
                .setConnectTimeout(CONNECT_MILLIS)
                .putHeader(PeerProtocol.REQUEST_ID, Objects.toString(RequestId.current(), ""))
                .putHeader(PeerProtocol.RECIPIENT, node);
        String host = base.getAuthority();
        return Uni.createFrom().emitter(emitter -> {
            AtomicBoolean wanted = new AtomicBoolean(true);
            emitter.onTermination(() -> wanted.set(false));
            connector.request(host, options).onFailure(emitter::fail).onSuccess(request -> {
                PooledRequests.begin(request);
                if (wanted.get()) {
                    emitter.complete(request);
                } else {
                    request.reset();
                }
            });
        });
    }

    /** Sends a transfer's JSON, and waits for the peer to accept the transfer. */
    private Uni<HttpClientResponse> offer(HttpClientRequest request, Buffer json) {
        return fromFuture(() -> {
                    request.setChunked(true)
                            .putHeader(PeerProtocol.REQUEST_LENGTH, Integer.toString(json.length()))
                            .write(json);
                    return request.response()
                            .map(response -> requireAccepted(response).pause());
                })
                .onFailure()
                .invoke(() -> endUnaccepted(request))
                .onCancellation()
                .invoke(() -> PooledRequests.reset(request));
    }

    /** A refusal leaves the connection fit for the next request. So an overloaded peer is not given a TLS handshake for each. */
    private static void endUnaccepted(HttpClientRequest request) {
        HttpClientResponse response = request.response().result();
        if (response != null && response.getHeader(PeerProtocol.FAILURE) != null) {
            request.end();
        } else {
            PooledRequests.close(request);
        }
    }

    /** The output of an accepted transfer. Subscribing to the output also starts sending the input. */
    private Multi<Buffer> exchange(HttpClientRequest request, HttpClientResponse response, Multi<Buffer> input) {
        Uni<Void> sending = Streams.write(input, request).chain(() -> fromFuture(request::end));
        AtomicBoolean sent = new AtomicBoolean();
        return Streams.body(response, vertx.getOrCreateContext())
                .onSubscription()
                .invoke(() -> {
                    transfers.add(request);
                    sending.subscribe().with(done -> sent.set(true), failure -> PooledRequests.reset(request));
                })
                .onCompletion()
                .invoke(() -> throwIfFailed(response.getTrailer(PeerProtocol.FAILURE)))
                .onTermination()
                .invoke((failure, cancelled) -> {
                    transfers.remove(request);
                    if (cancelled || failure != null || !sent.get()) {
                        PooledRequests.close(request);
                    }
                })
                .onFailure()
                .transform(this::toProblem);
    }

    /**
     * Closes the connection if nobody subscribes to the output in time. Otherwise only the end of a subscription frees the connection,
     * and whoever opened the transfer may fail before subscribing.
     */
    private Multi<Buffer> closeIfUnused(HttpClientRequest request, Multi<Buffer> output) {
        long timer = vertx.setTimer(SUBSCRIBE_WITHIN.toMillis(), late -> PooledRequests.close(request));
        Multi<Buffer> tooLate = Multi.createFrom()
                .failure(() -> Cause.UNAVAILABLE.because(
                        "A transfer from the node " + node + " was not begun in time. Try again."));
        return Multi.createFrom().deferred(() -> vertx.cancelTimer(timer) ? output : tooLate);
    }

    /** Tells the peer every second that this node's client still reads the output. If a report is lost, the next one makes up for it. */
    private Multi<Buffer> withProgressReports(String id, Multi<Buffer> output) {
        return output.withContext((chunks, subscription) -> ReadProgress.of(subscription)
                .map(reader -> {
                    long timer = vertx.setPeriodic(REPORT_EVERY.toMillis(), tick -> report(id, reader));
                    return chunks.onTermination().invoke(() -> vertx.cancelTimer(timer));
                })
                .orElse(chunks));
    }

    private void report(String id, ReadProgress reader) {
        if (reader.movedWithin(REPORT_EVERY.multipliedBy(2))) {
            Uni<Done> reported = call(new RelayedReaders.ReaderHeartbeat(id));
            inBackground(reported.ifNoItem().after(REPORT_EVERY.multipliedBy(5)).fail());
        }
    }

    /**
     * Throws unless the peer has accepted the request. Only a failure that the peer itself sent can say that nothing was changed. A
     * bare status, such as a proxy's, may come after the work was done.
     */
    private HttpClientResponse requireAccepted(HttpClientResponse response) {
        response.exceptionHandler(reportedByItsBody -> {});
        throwIfFailed(response.getHeader(PeerProtocol.FAILURE));
        if (response.statusCode() != 200) {
            throw unreachable("it answered " + response.statusCode());
        }
        return response;
    }

    private void throwIfFailed(@Nullable String failure) {
        if (failure != null) {
            throw protocol.decodeFailure(failure);
        }
    }

    private Problem toProblem(Throwable failure) {
        return failure instanceof Problem problem ? problem : unreachable(failure.getMessage());
    }

    private Problem unreachable(@Nullable String why) {
        String detail = "The node " + node + " cannot be reached (" + why + "). Try again shortly.";
        return Cause.UNAVAILABLE.because(detail).blaming(Blame.NODE);
    }
}

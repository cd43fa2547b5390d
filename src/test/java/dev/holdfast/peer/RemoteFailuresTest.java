package dev.holdfast.peer;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.fromFuture;
import static dev.holdfast.platform.async.Unis.just;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Effect;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryBudget;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.helpers.test.AssertSubscriber;
import io.vertx.core.Context;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.PoolOptions;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What each way in which a peer can fail means to its caller. The peer is a server on loopback, without the peers' TLS. */
class RemoteFailuresTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Vertx vertx = Vertx.vertx();
    private final Context eventLoop = vertx.getOrCreateContext();
    private final HttpClient client = vertx.createHttpClient(new PoolOptions().setHttp1MaxSize(1));
    private final HttpServer server = vertx.createHttpServer();
    private final PeerProtocol protocol = new PeerProtocol(new ObjectMapper());
    private final MemoryBudget memory = new MemoryBudget(3 << 20);

    @Storage.WireName("Large")
    record Large(String text) implements Storage.Call<Storage.Done> {}

    @Storage.WireName("Download")
    record Download() implements Storage.Transfer {}

    @AfterEach
    void stop() {
        fromFuture(vertx::close).await().atMost(PATIENCE);
    }

    @Test
    void aRefusedConnectionHasChangedNothing() {
        Storage peer = peer(request -> {});
        int port = server.actualPort();
        result(() -> fromFuture(server::close));
        // Java frees a closed server's socket a moment later, and the kernel accepts connections until then.
        await().untilAsserted(() -> assertThatThrownBy(() -> new Socket(InetAddress.getLoopbackAddress(), port).close())
                .isInstanceOf(ConnectException.class));

        assertProblem(failedCall(peer), ErrorCode.UNAVAILABLE, Effect.NOTHING, Blame.NODE);
        assertProblem(failedTransfer(peer), ErrorCode.UNAVAILABLE, Effect.NOTHING, Blame.NODE);
    }

    @Test
    void aCallClaimsItsMemoryUntilItEndsEvenIfItsCallerHasGone() {
        CompletableFuture<HttpServerRequest> arrived = new CompletableFuture<>();
        Storage peer = peer(request -> request.body().onSuccess(body -> arrived.complete(request)));
        Large call = new Large("x".repeat(1 << 20));
        result(() -> Uni.combine().any().of(peer.call(call), Uni.createFrom().completionStage(arrived)));

        assertThat(memory.claimed()).isEqualTo(2 << 20);
        Problem refusal = catchThrowableOfType(Problem.class, () -> result(() -> remote().call(call)));
        assertThat(refusal.code()).isEqualTo(ErrorCode.RESOURCE_EXHAUSTED);
        assertThat(refusal.effect()).isEqualTo(Effect.NOTHING);
        assertThat(refusal.blame()).isNotEqualTo(Blame.NODE);

        arrived.join().response().end("{}");
        await().until(() -> memory.claimed() == 0);
    }

    @Test
    void aCutBeforeTheAnswerLeavesTheOutcomeUnknown() {
        Storage peer = peer(request -> request.connection().close());

        assertProblem(failedCall(peer), ErrorCode.UNAVAILABLE, Effect.UNKNOWN, Blame.NODE);
        assertProblem(failedTransfer(peer), ErrorCode.UNAVAILABLE, Effect.UNKNOWN, Blame.NODE);
    }

    @Test
    void aCutInATransferIsNotTakenForItsEnd() {
        Storage peer = peer(request -> {
            request.response().setChunked(true).write("half");
            request.endHandler(inputSent -> request.connection().close());
        });

        assertProblem(failedTransfer(peer), ErrorCode.UNAVAILABLE, Effect.UNKNOWN, Blame.NODE);
    }

    @Test
    void aCutBeforeTheOutputHasASubscriberReachesThatSubscriber() {
        CompletableFuture<HttpConnection> accepted = new CompletableFuture<>();
        Storage peer = peer(request -> {
            accepted.complete(request.connection());
            request.response().setChunked(true).write("half");
        });
        Uni<?> transfer = peer.open(new Download(), Multi.createFrom().<Buffer>empty())
                .invoke(() -> accepted.join().close())
                // The pool has one connection, so this transfer begins only once the client has seen the cut.
                .call(() -> peer.open(new Download(), Multi.createFrom().<Buffer>empty()))
                .chain(output -> output.collect().asList());

        Problem problem = catchThrowableOfType(Problem.class, () -> result(() -> transfer));

        assertProblem(problem, ErrorCode.UNAVAILABLE, Effect.UNKNOWN, Blame.NODE);
    }

    @Test
    void aBareStatusMayComeAfterTheWorkWasDone() {
        Storage peer = peer(request -> request.response().setStatusCode(503).end());

        assertProblem(failedCall(peer), ErrorCode.UNAVAILABLE, Effect.UNKNOWN, Blame.NODE);
        assertProblem(failedTransfer(peer), ErrorCode.UNAVAILABLE, Effect.UNKNOWN, Blame.NODE);
    }

    @Test
    void garbageForAnAnswerLeavesTheOutcomeUnknown() {
        Storage peer = peer(request -> request.response().end("<html>"));

        assertProblem(failedCall(peer), ErrorCode.UNAVAILABLE, Effect.UNKNOWN, Blame.NODE);
    }

    @Test
    void garbageForAFailureLeavesTheOutcomeUnknown() {
        Storage peer = peer(request -> request.response()
                .setStatusCode(503)
                .putHeader(PeerProtocol.FAILURE, "<html>")
                .end());

        assertProblem(failedCall(peer), ErrorCode.UNAVAILABLE, Effect.UNKNOWN, Blame.NODE);
    }

    @Test
    void aCallThatThePeerDoesNotKnowHasChangedNothingAndDoesNotCountAgainstIt() {
        LocalStorage withoutHandlers = new LocalStorage(null, null);
        Problem refusal = catchThrowableOfType(Problem.class, () -> withoutHandlers.callType("Check"));
        Storage peer = peer(request -> request.response()
                .setStatusCode(refusal.status())
                .putHeader(PeerProtocol.FAILURE, protocol.encodeFailure(refusal))
                .end());

        assertProblem(failedCall(peer), ErrorCode.UNAVAILABLE, Effect.NOTHING, Blame.REPLICA);
    }

    @Test
    void aFailureInATrailerArrivesAsThePeerNamedIt() {
        String damage = protocol.encodeFailure(Cause.CORRUPT.because("A pack is damaged."));
        Storage peer = peer(request -> {
            request.response().setChunked(true).write("half");
            request.endHandler(inputSent ->
                    request.response().putTrailer(PeerProtocol.FAILURE, damage).end());
        });

        Problem problem = failedTransfer(peer);

        assertProblem(problem, ErrorCode.CORRUPT, Effect.UNKNOWN, Blame.REPLICA);
        assertThat(problem.detail()).isEqualTo("A pack is damaged.");
    }

    @Test
    void aRefusedTransferLeavesItsConnectionToTheNextRequest() {
        Set<HttpConnection> connections = ConcurrentHashMap.newKeySet();
        String overload = protocol.encodeFailure(Cause.RESOURCE_EXHAUSTED.because("Too many transfers."));
        Storage peer = peer(request -> {
            connections.add(request.connection());
            request.response()
                    .setStatusCode(429)
                    .putHeader(PeerProtocol.FAILURE, overload)
                    .end();
        });

        for (int refusal = 0; refusal < 3; refusal++) {
            assertThat(failedTransfer(peer).code()).isEqualTo(ErrorCode.RESOURCE_EXHAUSTED);
        }

        assertThat(connections).hasSize(1);
    }

    @Test
    void givingUpATransferThatHasArrivedSparesTheNextRequestOnItsConnection() throws Exception {
        CompletableFuture<HttpServerRequest> next = new CompletableFuture<>();
        Storage peer = peer(request -> {
            if (request.path().endsWith("Download")) {
                request.response().setChunked(true).write("unread");
                request.endHandler(inputSent -> request.response().end());
            } else {
                next.complete(request);
            }
        });
        AssertSubscriber<Buffer> reader = AssertSubscriber.create(0);
        result(() -> peer.open(new Download(), Multi.createFrom().<Buffer>empty())
                .invoke(output -> output.subscribe(reader)));
        CompletableFuture<Storage.Done> call = peer.call(new PingHandler.Ping()).subscribeAsCompletionStage();
        HttpServerRequest waiting = next.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);

        result(() -> just(true).invoke(reader::cancel));
        waiting.response().end("{}");

        assertThat(call).succeedsWithin(PATIENCE);
    }

    @Test
    void silenceIsATimeoutThatFreesTheConnection() {
        AtomicBoolean closed = new AtomicBoolean();
        Storage peer =
                peer(request -> request.connection().closeHandler(unused -> closed.set(true)), Duration.ofMillis(500));

        // On a busy machine, the deadline may pass before the request has left.
        await().until(() -> {
            assertProblem(failedCall(peer), ErrorCode.TIMEOUT, Effect.UNKNOWN, Blame.NODE);
            return closed.get();
        });
    }

    private Storage peer(Handler<HttpServerRequest> answer) {
        return peer(answer, PATIENCE);
    }

    private Storage peer(Handler<HttpServerRequest> answer, Duration deadline) {
        result(() -> fromFuture(() -> server.requestHandler(answer).listen(0, "127.0.0.1")));
        return new GuardedStorage(
                "b",
                remote(),
                new Settings.Storage(deadline, 1, 1, deadline, PATIENCE, 0, 0),
                new SimpleMeterRegistry());
    }

    private RemoteStorage remote() {
        return new RemoteStorage(
                "b",
                just(URI.create("http://127.0.0.1:" + server.actualPort())),
                (host, options) -> client.request(options),
                protocol,
                memory,
                vertx);
    }

    private Problem failedCall(Storage peer) {
        return catchThrowableOfType(Problem.class, () -> result(() -> peer.call(new PingHandler.Ping())));
    }

    private Problem failedTransfer(Storage peer) {
        Uni<?> transfer = peer.open(new Download(), Multi.createFrom().<Buffer>empty())
                .chain(output -> output.collect().asList());
        return catchThrowableOfType(Problem.class, () -> result(() -> transfer));
    }

    /** Runs the step on an event loop, as a node does. */
    private void result(Supplier<Uni<?>> step) {
        deferred(() -> step.get().replaceWithVoid())
                .runSubscriptionOn(task -> eventLoop.runOnContext(unused -> task.run()))
                .await()
                .atMost(PATIENCE);
    }

    private static void assertProblem(Problem problem, ErrorCode code, Effect effect, Blame blame) {
        assertThat(problem)
                .returns(code, Problem::code)
                .returns(effect, Problem::effect)
                .returns(blame, Problem::blame);
    }
}

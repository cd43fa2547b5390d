package dev.holdfast.peer;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.done;

import dev.holdfast.peer.tls.PeerTls;
import dev.holdfast.peer.tls.TlsUpgrade;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.Streams;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.logging.RequestId;
import dev.holdfast.store.nodes.Node;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.PemTrustOptions;
import jakarta.enterprise.event.Event;
import jakarta.inject.Singleton;
import java.net.URI;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The entrance to every node's {@link Storage}, this node's included. Each storage lies behind one long-lived guard.
 *
 * <p>Once a second, this class probes the nodes that have been failing, and announces those that have recovered. It also probes the
 * nodes that have transfers under way, because a transfer has no deadline by which to notice a frozen node.
 */
@Singleton
public class ClusterStorage {
    private static final int PROBES_BEFORE_ABORT = 2;

    private final Map<String, WatchedStorage> storages = new ConcurrentHashMap<>();
    private final LocalStorage local;
    private final Membership membership;
    private final PeerProtocol protocol;
    private final PeerTls tls;
    private final Settings settings;
    private final MemoryBudget memory;
    private final MeterRegistry metrics;
    private final Event<Recovered> recoveries;
    private final Vertx vertx;
    private final HttpClient client;

    /** A CDI event: the node takes writes again. */
    public record Recovered(String node) {}

    ClusterStorage(
            LocalStorage local,
            Membership membership,
            PeerProtocol protocol,
            PeerTls tls,
            Settings settings,
            MemoryBudget memory,
            MeterRegistry metrics,
            Event<Recovered> recoveries,
            Vertx vertx) {
        this.local = local;
        this.membership = membership;
        this.protocol = protocol;
        this.tls = tls;
        this.settings = settings;
        this.memory = memory;
        this.metrics = metrics;
        this.recoveries = recoveries;
        this.vertx = vertx;
        this.client = vertx.httpClientBuilder()
                .with(clientOptions(settings))
                .with(poolOptions(settings))
                // A broken connection fails its request, if it has one. Vert.x would log it as an error besides.
                .withConnectHandler(connection -> connection.exceptionHandler(broken -> {}))
                .build();
    }

    public Storage of(String node) {
        return watched(node).guarded;
    }

    /**
     * Runs the work of a job or a scheduled duty on this node's own disk, through this node's guard. A failing disk holds the work
     * back, and a full one does not. The handler of a call or a transfer has passed a guard already, and does not use this.
     */
    public <T> Uni<T> onOwnDisk(Supplier<Uni<T>> work) {
        return watched(membership.self()).guarded.background(work);
    }

    /** For a question to a node that may be failing. The call works while the circuit is open, and does not close it. */
    public <T> Uni<T> callBypassingBreaker(String node, Storage.Call<T> call) {
        return watched(node).guarded.bypassingBreaker(call);
    }

    public CircuitState circuit(String node) {
        return watched(node).guarded.circuit();
    }

    /** Makes one call to several nodes at once. Unhealthy nodes are asked too, but are not waited for. */
    public <T> Uni<FanOut.Tally<T>> ask(List<String> nodes, Storage.Call<T> call) {
        return FanOut.ask(nodes, node -> of(node).call(call))
                .until(tally -> tally.waiting().stream().noneMatch(membership::healthy));
    }

    /** Runs a transfer that has no input, and one JSON value as its output. */
    public <T> Uni<T> run(String node, Storage.Transfer transfer, Class<T> resultType) {
        return run(node, transfer, Multi.createFrom().empty(), resultType);
    }

    /** Runs a transfer that has one JSON value as its output. */
    public <T> Uni<T> run(String node, Storage.Transfer transfer, Multi<Buffer> input, Class<T> resultType) {
        return of(node).open(transfer, input).chain(output -> protocol.result(output, resultType));
    }

    /**
     * The output of a transfer that has no input. The transfer is opened only on subscription, so a reader that fails before its first
     * byte takes up nothing on the node. The reader may subscribe on a worker thread.
     */
    public Multi<Buffer> output(String node, Storage.Transfer transfer) {
        Context caller = vertx.getOrCreateContext();
        return deferred(() -> of(node).open(transfer, Multi.createFrom().empty()))
                .runSubscriptionOn(step -> RequestId.runOn(caller, step))
                .onItem()
                .transformToMulti(output -> output);
    }

    @Scheduled(every = "1s")
    Uni<Void> probeNodes() {
        return done().invoke(this::dropForgottenNodes)
                .invoke(() -> storages.values().forEach(WatchedStorage::probe));
    }

    private void dropForgottenNodes() {
        Set<String> forgotten = new HashSet<>(storages.keySet());
        forgotten.remove(membership.self());
        membership.members().forEach(member -> forgotten.remove(member.name()));
        forgotten.forEach(node -> storages.computeIfPresent(node, (name, watched) -> {
            watched.close();
            return null;
        }));
    }

    private WatchedStorage watched(String node) {
        return storages.computeIfAbsent(node, WatchedStorage::new);
    }

    private Uni<URI> urlOf(String node) {
        return deferred(() -> membership.find(node))
                .map(found -> found.map(Node::url).orElseThrow(() -> new IllegalStateException("it has no URL")));
    }

    private Future<HttpClientRequest> requestOverTls(String host, RequestOptions options) {
        return client.request(options).compose(request -> {
            request.exceptionHandler(reportedByItsResponse -> {});
            return TlsUpgrade.secure(request, host, tls).map(request);
        });
    }

    /**
     * The pool has a connection for every call and transfer that the limits allow, so none waits for a slow one to end. Each of this
     * node's requests may also have a transfer that waits for its turn on the peer, as a fork does.
     */
    private static PoolOptions poolOptions(Settings settings) {
        Settings.Storage limits = settings.storage();
        return new PoolOptions()
                .setHttp1MaxSize(limits.maxCalls()
                        + 2 * limits.maxTransfers()
                        + settings.node().maxRequests());
    }

    private static HttpClientOptions clientOptions(Settings settings) {
        HttpClientOptions options = new HttpClientOptions()
                // An attempt to connect to a host that has vanished keeps its place in the pool for this long.
                .setConnectTimeout(RemoteStorage.CONNECT_MILLIS)
                .setMaxHeaderSize(64 * 1024)
                .setMaxChunkSize(Streams.CHUNK)
                .setTcpKeepAlive(true);
        Settings.Cluster cluster = settings.node().cluster();
        if (cluster != null && cluster.trustedCertificates() != null) {
            options.setTrustOptions(new PemTrustOptions()
                    .addCertPath(cluster.trustedCertificates().toString()));
        }
        return options;
    }

    private final class WatchedStorage {
        private final AtomicBoolean probing = new AtomicBoolean();
        private final AtomicInteger silentProbes = new AtomicInteger();
        private final String node;
        /** Null for this node's own storage. */
        private final @Nullable RemoteStorage remote;

        private final GuardedStorage guarded;
        /** Whether the node announced a stop, and has been stopping or failing ever since. */
        private volatile boolean plannedStop;

        WatchedStorage(String node) {
            this.node = node;
            this.remote = !membership.clustered() || node.equals(membership.self())
                    ? null
                    : new RemoteStorage(
                            node, urlOf(node), ClusterStorage.this::requestOverTls, protocol, memory, vertx);
            this.guarded = new GuardedStorage(node, remote == null ? local : remote, settings.storage(), metrics);
        }

        void probe() {
            boolean wasFailing = guarded.failing();
            plannedStop = membership.stopping(node) || (plannedStop && wasFailing);
            if ((wasFailing || (remote != null && remote.transferring())) && probing.compareAndSet(false, true)) {
                guarded.probe(plannedStop)
                        .eventually(() -> probing.set(false))
                        .subscribe()
                        .with(done -> probeAnswered(wasFailing), this::probeFailed);
            }
        }

        void close() {
            metrics.getMeters().stream()
                    .filter(meter -> meter.getId().getName().startsWith("holdfast.storage.")
                            && node.equals(meter.getId().getTag("node")))
                    .forEach(metrics::remove);
            if (remote != null) {
                remote.abortTransfers();
            }
        }

        private void probeAnswered(boolean wasFailing) {
            silentProbes.set(0);
            if (wasFailing) {
                recoveries.fire(new Recovered(node));
            }
        }

        private void probeFailed(Throwable failure) {
            if (remote != null
                    && Problem.is(ErrorCode.TIMEOUT).test(failure)
                    && silentProbes.incrementAndGet() >= PROBES_BEFORE_ABORT) {
                remote.abortTransfers();
            }
        }
    }
}

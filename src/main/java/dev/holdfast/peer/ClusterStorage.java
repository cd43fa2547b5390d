package dev.holdfast.peer;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.done;

import dev.holdfast.peer.tls.PeerTls;
import dev.holdfast.peer.tls.TlsUpgrade;
import dev.holdfast.platform.async.Streams;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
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
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.PemTrustOptions;
import jakarta.enterprise.event.Event;
import jakarta.inject.Singleton;
import java.net.URI;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Every node's storage, each behind one long-lived guard. It watches those that fail, and tells when they recover. */
@Singleton
public class ClusterStorage {
    private static final int PROBES_BEFORE_ABORT = 2;

    private final Map<String, Watched> storages = new ConcurrentHashMap<>();
    private final LocalStorage local;
    private final Membership membership;
    private final PeerProtocol protocol;
    private final PeerTls tls;
    private final Settings settings;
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
            MeterRegistry metrics,
            Event<Recovered> recoveries,
            Vertx vertx) {
        this.local = local;
        this.membership = membership;
        this.protocol = protocol;
        this.tls = tls;
        this.settings = settings;
        this.metrics = metrics;
        this.recoveries = recoveries;
        this.vertx = vertx;
        this.client = vertx.httpClientBuilder()
                .with(clientOptions(settings))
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

    public CircuitState circuit(String node) {
        return watched(node).guarded.circuit();
    }

    /** Runs a transfer that has no input, and one JSON value as its output. */
    public <T> Uni<T> run(String node, Storage.Transfer transfer, Class<T> resultType) {
        return of(node).open(transfer, Multi.createFrom().empty()).chain(output -> protocol.result(output, resultType));
    }

    /**
     * The output of a transfer that has no input. The transfer is opened on subscription, so a reader that fails before its first
     * byte has taken nothing from the node. It may be subscribed to on a worker thread.
     */
    public Multi<Buffer> output(String node, Storage.Transfer transfer) {
        Context caller = vertx.getOrCreateContext();
        return deferred(() -> of(node).open(transfer, Multi.createFrom().empty()))
                .runSubscriptionOn(step -> RequestId.runOn(caller, step))
                .onItem()
                .transformToMulti(output -> output);
    }

    @Scheduled(every = "1s")
    Uni<Void> watch() {
        return done().invoke(this::dropForgotten).invoke(() -> storages.values().forEach(Watched::probe));
    }

    private void dropForgotten() {
        Set<String> forgotten = new HashSet<>(storages.keySet());
        forgotten.remove(membership.self());
        membership.members().forEach(member -> forgotten.remove(member.name()));
        forgotten.forEach(node -> storages.computeIfPresent(node, (name, watched) -> {
            watched.close();
            return null;
        }));
    }

    private Watched watched(String node) {
        return storages.computeIfAbsent(node, Watched::new);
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

    private static HttpClientOptions clientOptions(Settings settings) {
        HttpClientOptions options = new HttpClientOptions()
                .setMaxPoolSize(
                        settings.storage().maxCalls() + 2 * settings.storage().maxTransfers())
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

    private final class Watched {
        private final AtomicBoolean probing = new AtomicBoolean();
        private final AtomicInteger silentProbes = new AtomicInteger();
        private final String node;
        private final @Nullable RemoteStorage remote;
        private final GuardedStorage guarded;
        private volatile boolean plannedStop;

        Watched(String node) {
            this.node = node;
            this.remote = !membership.clustered() || node.equals(membership.self())
                    ? null
                    : new RemoteStorage(node, urlOf(node), ClusterStorage.this::requestOverTls, protocol, vertx);
            this.guarded = new GuardedStorage(node, remote == null ? local : remote, settings.storage(), metrics);
        }

        void probe() {
            boolean wasFailing = guarded.failing();
            plannedStop = membership.stopping(node) || (plannedStop && wasFailing);
            if ((wasFailing || (remote != null && remote.transferring())) && probing.compareAndSet(false, true)) {
                guarded.probe(plannedStop)
                        .eventually(() -> probing.set(false))
                        .subscribe()
                        .with(done -> answered(wasFailing), this::failed);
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

        private void answered(boolean wasFailing) {
            silentProbes.set(0);
            if (wasFailing) {
                recoveries.fire(new Recovered(node));
            }
        }

        private void failed(Throwable failure) {
            if (remote != null
                    && Problem.is(ErrorCode.TIMEOUT).test(failure)
                    && silentProbes.incrementAndGet() >= PROBES_BEFORE_ABORT) {
                remote.abortTransfers();
            }
        }
    }
}

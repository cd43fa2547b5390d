package dev.holdfast.peer.tls;

import static java.util.Objects.requireNonNull;

import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.ssl.SslHandler;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.net.impl.ConnectionBase;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.UUID;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/**
 * TLS between nodes, with the {@link ClusterKey}. Peers share the API port with clients, so a connection begins as HTTP and is
 * upgraded, as in RFC 2817. With an {@code https} URL, all of this happens within the operator's TLS.
 *
 * <ol>
 *   <li>The caller sends {@code GET /peer/tls} with {@code Upgrade: TLS/1.3}, and gets 101.
 *   <li>Both ends prove in the handshake that they have the key.
 *   <li>The answer to the request follows within TLS. Its {@code Location} has a random path.
 *   <li>The caller requests that path. From then on the connection is a peer's.
 * </ol>
 *
 * The last step is needed because the HTTP parser may still hold bytes that came before the handshake, from anyone on the
 * network. Those cannot contain the random path, so they are used up when a request line has it.
 *
 * <p>{@link TlsUpgrade} is the caller's end, and {@link TlsUpgradeRoutes} the other.
 */
@Singleton
public class PeerTls {
    static final String PATH = "/peer/tls";
    static final String UPGRADE = "TLS/1.3";
    static final Duration DEADLINE = Duration.ofSeconds(10);

    private volatile @Nullable ClusterKey key;

    /** Runs on the main thread, before the node joins. */
    void deriveKey(@Observes @Priority(9) StartupEvent start, Settings settings, Database database) {
        Settings.Cluster cluster = settings.node().cluster();
        if (cluster != null) {
            UUID salt = database.one("SELECT salt FROM cluster_salt", row -> row.getUUID(0))
                    .await()
                    .indefinitely();
            key = ClusterKey.derive(cluster.secret(), salt);
        }
    }

    /** Null on a node that runs alone. */
    @Nullable
    public Integer fingerprint() {
        ClusterKey derived = key;
        return derived == null ? null : derived.fingerprint();
    }

    SslHandler client() {
        return handler(requireNonNull(key).clientEngine());
    }

    SslHandler server() {
        return handler(requireNonNull(key).serverEngine());
    }

    static Channel channel(HttpConnection connection) {
        return ((ConnectionBase) connection).channel();
    }

    /** Puts a handler next to the socket, or next to the operator's TLS if the connection has that. */
    static ChannelHandlerContext insert(ChannelPipeline pipeline, ChannelHandler handler) {
        ChannelHandlerContext outer = pipeline.context(SslHandler.class);
        if (outer == null) {
            pipeline.addFirst(handler);
        } else {
            pipeline.addAfter(outer.name(), null, handler);
        }
        return pipeline.context(handler);
    }

    /** The arithmetic of a handshake takes milliseconds, so it runs on a worker. */
    private static SslHandler handler(SSLEngine engine) {
        SslHandler handler = new SslHandler(engine, Infrastructure.getDefaultWorkerPool());
        handler.setHandshakeTimeoutMillis(DEADLINE.toMillis());
        return handler;
    }
}

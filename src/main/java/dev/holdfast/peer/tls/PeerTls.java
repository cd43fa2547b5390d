package dev.holdfast.peer.tls;

import static dev.holdfast.platform.async.Unis.block;
import static java.util.Objects.requireNonNull;

import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.ssl.SslHandler;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.UUID;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/**
 * TLS between nodes, with the {@link ClusterKey}. Peers share the API port with clients, so a connection begins as HTTP and is
 * upgraded, as in RFC 2817. With an {@code https} URL, the upgrade happens within the operator's TLS.
 *
 * <ol>
 *   <li>The caller sends {@code GET /peer/tls} with {@code Upgrade: TLS/1.3}, and gets 101.
 *   <li>Both ends prove in the handshake that they have the cluster's key.
 *   <li>The answer to the {@code GET} follows within TLS. Its {@code Location} is a random path, called the challenge.
 *   <li>The caller requests that path. From then on the connection counts as a peer's.
 * </ol>
 *
 * <p>The last step is needed because the HTTP parser may still hold bytes from before the handshake, which anyone on the network
 * could have sent. Those bytes cannot contain the challenge. So once a request names the challenge, none of them are left.
 *
 * <p>{@link TlsUpgrade} is the calling end, and {@link TlsUpgradeRoutes} is the answering end.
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
            UUID salt = block(database.one("SELECT salt FROM cluster_salt", row -> row.getUUID(0)));
            key = ClusterKey.derive(cluster.secret(), salt);
        }
    }

    /** The {@linkplain ClusterKey#fingerprint key's fingerprint}, or null on a node that runs alone. */
    @Nullable
    public Integer fingerprint() {
        ClusterKey derived = key;
        return derived == null ? null : derived.fingerprint();
    }

    SslHandler client() {
        return handler(requireNonNull(key).engine(true));
    }

    SslHandler server() {
        return handler(requireNonNull(key).engine(false));
    }

    /** Puts a handler next to the socket. If the connection has the operator's TLS, the handler goes just inside that. */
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

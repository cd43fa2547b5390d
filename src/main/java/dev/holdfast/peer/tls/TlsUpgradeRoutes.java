package dev.holdfast.peer.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.http.ProblemResponses;
import dev.holdfast.platform.http.Streams;
import dev.holdfast.platform.logging.RateLimitedLog;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.Attribute;
import io.netty.util.AttributeKey;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.HttpVersion;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import javax.net.ssl.SSLHandshakeException;

/** The answering end of {@link PeerTls}. A request reaches the other routes below {@code /peer/} only on an upgraded connection. */
@Singleton
class TlsUpgradeRoutes {
    /** Puts this handler before the routes that it protects, which have the default order. */
    private static final int ORDER = -1;

    private static final String SWITCHING = "HTTP/1.1 101 Switching Protocols\r\nUpgrade: " + PeerTls.UPGRADE
            + ", HTTP/1.1\r\nConnection: Upgrade\r\n\r\n";

    /** The random path that the caller must request. It is set when a connection's upgrade begins. */
    private static final AttributeKey<Secret> CHALLENGE = AttributeKey.valueOf("holdfast.peer.challenge");

    private static final AttributeKey<Boolean> IS_PEER = AttributeKey.valueOf("holdfast.peer.confirmed");

    private final RateLimitedLog log = new RateLimitedLog(TlsUpgradeRoutes.class);
    private final PeerTls tls;

    TlsUpgradeRoutes(PeerTls tls) {
        this.tls = tls;
    }

    void register(@Observes Router router, Settings settings) {
        if (settings.node().cluster() != null) {
            router.route("/peer/*").order(ORDER).handler(this::admit);
        }
    }

    private void admit(RoutingContext context) {
        HttpServerRequest request = context.request();
        Channel channel = Streams.channel(request.connection());
        Attribute<Boolean> isPeer = channel.attr(IS_PEER);
        Secret challenge = channel.attr(CHALLENGE).get();
        if (isPeer.get() != null) {
            context.next();
        } else if (challenge == null && asksForUpgrade(request)) {
            upgrade(context, channel);
        } else if (challenge != null && challenge.matches(request.uri())) {
            isPeer.set(true);
            request.resume().response().setStatusCode(204).end();
        } else {
            String detail = "This route is for the nodes of the cluster, over their own TLS. No token opens it.";
            ProblemResponses.send(context, ErrorCode.UNAUTHENTICATED.because(detail));
        }
    }

    private static boolean asksForUpgrade(HttpServerRequest request) {
        return request.version() == HttpVersion.HTTP_1_1
                && PeerTls.PATH.equals(request.uri())
                && PeerTls.UPGRADE.equalsIgnoreCase(request.getHeader("Upgrade"));
    }

    private void upgrade(RoutingContext context, Channel channel) {
        Secret challenge = new Secret(PeerTls.PATH + "/" + Secret.random().reveal());
        channel.attr(CHALLENGE).set(challenge);
        context.request().resume();
        SslHandler handler = tls.server();
        // A write from the TLS handler's own context bypasses that handler. So the 101 is the last text sent in the
        // clear.
        var unused =
                PeerTls.insert(channel.pipeline(), handler).writeAndFlush(Unpooled.copiedBuffer(SWITCHING, US_ASCII));
        var unusedToo = handler.handshakeFuture().addListener(handshake -> {
            if (handshake.isSuccess()) {
                HttpServerResponse response = context.response().setStatusCode(204);
                response.putHeader("Location", challenge.reveal()).end();
            } else {
                refuse(context.request(), handshake.cause());
            }
        });
    }

    private void refuse(HttpServerRequest request, Throwable failure) {
        if (failure instanceof SSLHandshakeException) {
            log.warn(
                    "handshake",
                    () -> "A caller at " + request.remoteAddress() + " failed the peers' TLS handshake."
                            + " If it is a node, it has another HOLDFAST_CLUSTER_SECRET or another database");
        }
        request.connection().close();
    }
}

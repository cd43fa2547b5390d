package dev.holdfast.peer.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.platform.http.Streams;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.util.AttributeKey;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpClientRequest;
import java.security.cert.CertificateException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The calling end of {@link PeerTls}, for one connection. It runs on that connection's event loop.
 *
 * <p>Until the upgrade is over, this handler takes every byte that arrives, and passes none on. An HTTP parser would keep any bytes
 * that follow the 101 in the clear, and would later mistake them for an answer from within TLS.
 */
public final class TlsUpgrade extends SimpleChannelInboundHandler<ByteBuf> {
    private static final AttributeKey<Future<Void>> OUTCOME = AttributeKey.valueOf("holdfast.peer.upgrade");
    private static final Pattern STATUS = Pattern.compile("HTTP/1\\.[01] (\\d{3})");
    private static final Pattern LOCATION = Pattern.compile("(?im)^Location: (\\S+)");
    private static final int LONGEST_HEAD = 16 * 1024;

    /** The answers that the upgrade waits for, in their order. None has a body. */
    private enum Answer {
        SWITCH,
        CHALLENGE,
        CONFIRMATION
    }

    private final Promise<Void> outcome = Promise.promise();
    private final StringBuilder head = new StringBuilder();
    private final PeerTls tls;
    private final String host;
    private Answer awaited = Answer.SWITCH;

    private TlsUpgrade(PeerTls tls, String host) {
        this.tls = tls;
        this.host = host;
    }

    /**
     * Succeeds when the request's connection leads to a peer over TLS. A connection from the pool has been upgraded already, and
     * succeeds at once. Nothing of the request may be written before then. A failure closes the connection.
     */
    public static Future<Void> secure(HttpClientRequest request, String host, PeerTls tls) {
        Channel channel = Streams.channel(request.connection());
        Future<Void> earlier = channel.attr(OUTCOME).get();
        if (earlier != null) {
            return earlier;
        }
        TlsUpgrade upgrade = new TlsUpgrade(tls, host);
        channel.attr(OUTCOME).set(upgrade.outcome.future());
        channel.eventLoop().execute(() -> upgrade.begin(channel));
        return upgrade.outcome.future();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Whatever fails closes the channel, which ends the upgrade.
    private void begin(Channel channel) {
        Runnable giveUp = () -> outcome.tryFail("it did not finish the TLS handshake in time");
        var deadline = channel.eventLoop().schedule(giveUp, PeerTls.DEADLINE.toMillis(), TimeUnit.MILLISECONDS);
        outcome.future().onComplete(over -> deadline.cancel(false)).onFailure(failure -> channel.close());
        if (channel.isActive()) {
            String headers = "Connection: Upgrade\r\nUpgrade: " + PeerTls.UPGRADE + "\r\n";
            sendGet(PeerTls.insert(channel.pipeline(), this), PeerTls.PATH, headers);
        } else {
            outcome.tryFail("it closed the connection");
        }
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
        head.append(bytes.toString(ISO_8859_1));
        if (head.indexOf("\r\n\r\n") >= 0 || head.length() > LONGEST_HEAD) {
            String answer = head.toString();
            head.setLength(0);
            Matcher status = STATUS.matcher(answer);
            if (!status.lookingAt()) {
                outcome.tryFail("what answers at its HOLDFAST_NODE_URL does not speak HTTP");
            } else if (!status.group(1).equals(awaited == Answer.SWITCH ? "101" : "204")) {
                outcome.tryFail("its HOLDFAST_NODE_URL answered " + status.group(1) + " to the upgrade to TLS;"
                        + " a proxy between nodes must relay TCP, or pass upgrades on");
            } else if (!outcome.future().isComplete()) {
                advance(context, answer);
            }
        }
    }

    private void advance(ChannelHandlerContext context, String answer) {
        switch (awaited) {
            case SWITCH -> {
                awaited = Answer.CHALLENGE;
                context.pipeline().addBefore(context.name(), null, tls.client());
            }
            case CHALLENGE -> {
                awaited = Answer.CONFIRMATION;
                Matcher location = LOCATION.matcher(answer);
                sendGet(context, location.find() ? location.group(1) : PeerTls.PATH, "");
            }
            case CONFIRMATION -> {
                context.pipeline().remove(this);
                outcome.tryComplete();
            }
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
        boolean otherKey = Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .anyMatch(CertificateException.class::isInstance);
        outcome.tryFail(
                otherKey
                        ? "it has another HOLDFAST_CLUSTER_SECRET, or belongs to another database"
                        : "the upgrade to TLS failed: " + failure.getMessage());
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        outcome.tryFail("it closed the connection");
        context.fireChannelInactive();
    }

    private void sendGet(ChannelHandlerContext context, String path, String headers) {
        String request = "GET " + path + " HTTP/1.1\r\nHost: " + host + "\r\n" + headers + "\r\n";
        var unused = context.writeAndFlush(Unpooled.copiedBuffer(request, ISO_8859_1));
    }
}

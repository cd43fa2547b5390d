package dev.holdfast.platform.db;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.impl.VertxInternal;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetClientOptions;
import io.vertx.core.net.NetSocket;
import io.vertx.core.net.SocketAddress;
import io.vertx.core.net.impl.NetClientImpl;
import io.vertx.core.net.impl.NetSocketInternal;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.pgclient.impl.PgConnectionFactory;
import org.jspecify.annotations.Nullable;

/**
 * The client's own factory of connections, with one repair. With {@code sslmode=prefer} the client asks for TLS, and opens a second socket
 * if the server declines. It never closes the first. Those sockets count toward PgBouncer's {@code max_client_conn}, and the retries
 * during a short outage would use up that limit and prolong the outage. This factory closes them.
 */
public final class TlsFallbackFactory extends PgConnectionFactory {
    private final NetClient client;

    /** All connections get the network and TLS settings of these options. */
    public TlsFallbackFactory(Vertx vertx, PgConnectOptions options) {
        super((VertxInternal) vertx, () -> Future.succeededFuture(options));
        NetClientImpl closing = new NetClientImpl(this.vertx, null, new NetClientOptions(options), clientCloseFuture) {
            @Override
            public Future<NetSocket> connect(SocketAddress server, @Nullable String serverName) {
                return super.connect(server, serverName).map(TlsFallbackFactory::closingIfDeclined);
            }
        };
        clientCloseFuture.add(closing);
        client = closing;
    }

    @Override
    protected NetClient netClient(NetClientOptions options) {
        return client;
    }

    private static NetSocket closingIfDeclined(NetSocket socket) {
        ((NetSocketInternal) socket).channelHandlerContext().pipeline().addFirst(new FirstAnswer());
        return socket;
    }

    /** A server declines TLS with the single byte N. Every other first answer is S, or a message of several bytes. */
    private static final class FirstAnswer extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            boolean declined = message instanceof ByteBuf bytes
                    && bytes.readableBytes() == 1
                    && bytes.getByte(bytes.readerIndex()) == 'N';
            context.fireChannelRead(message);
            context.pipeline().remove(this);
            if (declined) {
                var unused = context.channel().close();
            }
        }
    }
}

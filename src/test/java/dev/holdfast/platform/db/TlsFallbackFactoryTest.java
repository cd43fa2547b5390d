package dev.holdfast.platform.db;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.platform.config.Secret;
import io.vertx.core.Vertx;
import io.vertx.pgclient.PgConnectOptions;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import org.junit.jupiter.api.Test;

class TlsFallbackFactoryTest {
    private static final int TLS_REQUEST = 80_877_103;
    private static final int PROTOCOL_3 = 3 << 16;
    private static final int PATIENCE_MILLIS = 60_000;

    @Test
    void theSocketOnWhichTlsWasDeclinedIsClosedAndAPlainOneFollows() throws IOException {
        Vertx vertx = Vertx.vertx();
        try (ServerSocket server = new ServerSocket(0, 2, InetAddress.getLoopbackAddress())) {
            server.setSoTimeout(PATIENCE_MILLIS);
            PgConnectOptions options =
                    PostgresUrl.parse(new Secret("postgresql://me@127.0.0.1:" + server.getLocalPort()));
            new TlsFallbackFactory(vertx, options).connect(vertx.getOrCreateContext(), options);

            try (Socket first = server.accept()) {
                assertThat(firstRequest(first)).isEqualTo(TLS_REQUEST);
                first.getOutputStream().write('N');

                assertThat(first.getInputStream().read()).isEqualTo(-1);
            }
            try (Socket second = server.accept()) {
                assertThat(firstRequest(second)).isEqualTo(PROTOCOL_3);
            }
        } finally {
            vertx.close();
        }
    }

    /** The code that follows the request's length. */
    private static int firstRequest(Socket socket) throws IOException {
        socket.setSoTimeout(PATIENCE_MILLIS);
        DataInputStream in = new DataInputStream(socket.getInputStream());
        in.readInt();
        return in.readInt();
    }
}

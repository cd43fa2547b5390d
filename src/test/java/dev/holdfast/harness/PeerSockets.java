package dev.holdfast.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.peer.tls.ClusterKey;
import dev.holdfast.platform.config.Secret;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.util.UUID;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;

/** Either end of the peers' TLS, for a test that plays a node. */
public record PeerSockets(SSLContext context) {
    /** A node must have started on the stores. */
    public static PeerSockets of(Stores stores, String secret) {
        UUID salt = stores.value(UUID.class, "SELECT salt FROM cluster_salt");
        return new PeerSockets(ClusterKey.derive(new Secret(secret), salt).context());
    }

    public SSLSocket asCaller(Socket upgraded) throws IOException {
        return (SSLSocket) context.getSocketFactory().createSocket(upgraded, null, 0, true);
    }

    public SSLSocket asCalled(Socket upgraded) throws IOException {
        SSLSocket socket = (SSLSocket) context.getSocketFactory().createSocket(upgraded, null, true);
        socket.setNeedClientAuth(true);
        return socket;
    }

    /** The head of an HTTP message, and not a byte more. */
    public static String readHead(Socket socket) throws IOException {
        DataInputStream in = new DataInputStream(socket.getInputStream());
        StringBuilder head = new StringBuilder();
        while (head.indexOf("\r\n\r\n") < 0) {
            head.append((char) in.readUnsignedByte());
        }
        return head.toString();
    }

    public static void write(Socket socket, String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(ISO_8859_1));
    }
}

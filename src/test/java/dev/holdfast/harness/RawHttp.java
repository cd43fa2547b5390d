package dev.holdfast.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.InetAddress;
import java.net.Socket;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Sends a request byte for byte, where a client library would mend or refuse it. */
public final class RawHttp {
    private RawHttp() {}

    /** The whole answer, head and body, to a request line such as {@code GET /path} with these headers. */
    public static String send(Node node, String line, String... headers) {
        String head = Stream.concat(
                        Stream.of(line + " HTTP/1.1", "Host: 127.0.0.1", "Connection: close"), Stream.of(headers))
                .collect(Collectors.joining("\r\n", "", "\r\n\r\n"));
        return Unchecked.get(() -> {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), node.port())) {
                socket.setSoTimeout(30_000);
                socket.getOutputStream().write(head.getBytes(UTF_8));
                return new String(socket.getInputStream().readAllBytes(), UTF_8);
            }
        });
    }
}

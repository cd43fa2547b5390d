package dev.holdfast.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Sends a request byte for byte, where a client library would mend or refuse it. */
public final class RawHttp {
    private static final Pattern LENGTH = Pattern.compile("(?i)content-length: (\\d+)");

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
                return readAnswer(socket.getInputStream());
            }
        });
    }

    private static String readAnswer(InputStream in) throws IOException {
        StringBuilder head = new StringBuilder();
        while (head.indexOf("\r\n\r\n") < 0) {
            head.append((char) new DataInputStream(in).readUnsignedByte());
        }
        Matcher length = LENGTH.matcher(head);
        return head
                + new String(
                        length.find() ? in.readNBytes(Integer.parseInt(length.group(1))) : in.readAllBytes(), UTF_8);
    }
}

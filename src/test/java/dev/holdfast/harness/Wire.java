package dev.holdfast.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/**
 * One kept-alive HTTP connection that costs next to nothing, for load: a client library would take the cores from the
 * server. It never retries, so each call reaches the server at most once. Not thread-safe.
 */
public final class Wire implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Node node;
    private final int timeoutMillis;
    private final Charset charset;
    private Socket socket;
    private InputStream in;

    /** The names of the headers are in lower case. */
    public record Answer(int status, Map<String, String> headers, String text) {
        public Answer(int status, String text) {
            this(status, Map.of(), text);
        }

        /** The path of a list's next page, below the API's root. Null on the last page. */
        public String next() {
            String link = headers.get("link");
            return link == null ? null : link.replaceFirst("<.*?/api/v1(.*)>.*", "$1");
        }

        public JsonNode json() {
            return Unchecked.get(() -> JSON.readTree(text));
        }

        public Answer expect(int expected) {
            if (status != expected) {
                throw new AssertionError("Expected " + expected + ", got " + status + ": " + text);
            }
            return this;
        }
    }

    public Wire(Node node) {
        this(node, Duration.ofMinutes(5));
    }

    public Wire(Node node, Duration timeout) {
        this(node, timeout, UTF_8);
    }

    /** Answers are read in this charset. ISO-8859-1 keeps any bytes, as one character each. */
    public Wire(Node node, Duration timeout, Charset charset) {
        this.node = node;
        this.charset = charset;
        this.timeoutMillis = (int) timeout.toMillis();
    }

    /** Calls the API. A body is JSON text, or anything to be written as JSON. */
    public Answer call(String method, String path, Object body) throws IOException {
        byte[] json = body == null
                ? new byte[0]
                : body instanceof String text ? text.getBytes(UTF_8) : JSON.writeValueAsBytes(body);
        return send(method, "/api/v1" + path, "Content-Type: application/json\r\n", json);
    }

    /** Each of {@code headers} ends in CRLF. */
    public Answer send(String method, String path, String headers, byte[] body) throws IOException {
        try {
            write(method, path, headers, body);
            return answer();
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    /** Sends a GET to the API, and leaves its answer for {@link #answer}. */
    public void ask(String path) throws IOException {
        write("GET", "/api/v1" + path, "", new byte[0]);
    }

    @Override
    public void close() {
        if (socket != null) {
            Unchecked.run(socket::close);
            socket = null;
        }
    }

    private void write(String method, String path, String headers, byte[] body) throws IOException {
        connect();
        ByteArrayOutputStream request = new ByteArrayOutputStream();
        request.write((method + " " + path + " HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer " + node.token()
                        + "\r\n" + headers + "Content-Length: " + body.length + "\r\n\r\n")
                .getBytes(UTF_8));
        request.write(body);
        request.writeTo(socket.getOutputStream());
    }

    private void connect() throws IOException {
        if (socket == null) {
            socket = new Socket(InetAddress.getLoopbackAddress(), node.clientPort());
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(timeoutMillis);
            in = new BufferedInputStream(socket.getInputStream());
        }
    }

    public Answer answer() throws IOException {
        int status = Integer.parseInt(line().substring(9, 12));
        Map<String, String> headers = new HashMap<>();
        for (String line = line(); !line.isEmpty(); line = line()) {
            int colon = line.indexOf(':');
            headers.put(
                    line.substring(0, colon).toLowerCase(Locale.ROOT),
                    line.substring(colon + 1).strip());
        }
        byte[] body = headers.containsKey("transfer-encoding")
                ? chunks()
                : bytes(Integer.parseInt(headers.getOrDefault("content-length", "0")));
        if ("close".equals(headers.get("connection"))) {
            close();
        }
        // Behind nginx, this is what a connection to a dead node looks like.
        if (status == 502 && "text/html".equals(headers.get("content-type"))) {
            throw new IOException("nginx got no answer from " + node);
        }
        return new Answer(status, headers, new String(body, charset));
    }

    private byte[] chunks() throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        int length;
        do {
            length = Integer.parseInt(line(), 16);
            body.write(bytes(length));
            line();
        } while (length > 0);
        return body.toByteArray();
    }

    private byte[] bytes(int length) throws IOException {
        byte[] bytes = new byte[length];
        new DataInputStream(in).readFully(bytes);
        return bytes;
    }

    private String line() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int c = in.read(); c != '\n'; c = in.read()) {
            if (c < 0) {
                throw new EOFException();
            }
            line.append((char) c);
        }
        return line.toString().stripTrailing();
    }
}

package dev.holdfast.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import javax.net.ssl.SSLSocket;

/** A TCP relay to a port on loopback, which a test can break: put it before PostgreSQL, Redis or a peer. */
public final class Proxy implements AutoCloseable {
    private enum State {
        OPEN,
        STALLED,
        CUT
    }

    private final URI target;
    private final Node peer;
    private final ServerSocket listener =
            Unchecked.get(() -> new ServerSocket(0, 256, InetAddress.getLoopbackAddress()));
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private State state = State.OPEN;
    private volatile Duration delay = Duration.ZERO;
    private volatile String fatalRequest;
    private volatile int port;
    private final AtomicReference<Trap> trap = new AtomicReference<>();
    private volatile Replacement replacement;
    private volatile UnaryOperator<String> rewrite = UnaryOperator.identity();
    private volatile Queue<String> recorded;
    private volatile PeerSockets tls;

    private record Trap(String text, Runnable before, Runnable after) {}

    private record Replacement(String request, String answer) {}

    /** One end of a relayed connection. Bytes go through {@code stream}, which is the socket itself or TLS over it. */
    private record End(Socket socket, Socket stream) {}

    private Proxy(URI target, Node peer) {
        this.target = target;
        this.port = target.getPort();
        this.peer = peer;
        inBackground(this::accept);
    }

    /** Relays to a URL such as {@link Stores#redisUrl}, {@link Stores#databaseUrl} or {@link Node#url}. */
    public static Proxy to(String url) {
        return new Proxy(URI.create(url), null);
    }

    /** Relays peers' calls to a node of a {@link Cluster}. It has the secret and ends TLS on both sides, so it sees their text. */
    public static Proxy toPeer(Node node) {
        return new Proxy(URI.create(node.directUrl()), node);
    }

    /** From now on it keeps all that it relays, both ways. */
    public Proxy recording() {
        recorded = new ConcurrentLinkedQueue<>();
        return this;
    }

    /** One character for each byte. */
    public String recorded() {
        return String.join("", recorded);
    }

    /** Ends the TLS of new connections with another key. */
    public void present(PeerSockets other) {
        tls = other;
    }

    /** The target's URL with this proxy's port. */
    public String url() {
        return target.toString().replace("127.0.0.1:" + target.getPort(), "127.0.0.1:" + listener.getLocalPort());
    }

    /** Sends new connections to another port and leaves the open ones, as a changed DNS record does. */
    public void moveTo(int otherPort) {
        port = otherPort;
    }

    /** Drops the open connections, and takes new ones as before. */
    public void dropConnections() {
        sockets.forEach(this::drop);
    }

    /** Drops every connection, and each new one, as a server that has died does. */
    public synchronized void cut() {
        sockets.forEach(this::drop);
        become(State.CUT);
    }

    /** Keeps connections open and holds back their bytes, as a partition does. */
    public void stall() {
        become(State.STALLED);
    }

    /** Holds everything back for this long, each way. */
    public void delay(Duration latency) {
        delay = latency;
    }

    /** Passes on each request that has this text, and drops its connection before the answer. */
    public void loseAnswersTo(String request) {
        fatalRequest = request;
    }

    /** Passes on each request that has this text, and when its answer comes, gives this one instead and drops the connection. */
    public void replaceAnswersTo(String request, String answer) {
        replacement = new Replacement(request, answer);
    }

    /** Changes each piece that it relays, both ways. */
    public void rewrite(UnaryOperator<String> change) {
        rewrite = change;
    }

    /** Runs these steps around passing on the next request that has this text. */
    public void onRequest(String text, Runnable before, Runnable after) {
        trap.set(new Trap(text, before, after));
    }

    /** Relays again, first what was held back. */
    public void restore() {
        delay = Duration.ZERO;
        fatalRequest = null;
        replacement = null;
        rewrite = UnaryOperator.identity();
        trap.set(null);
        become(State.OPEN);
    }

    @Override
    public void close() {
        Unchecked.run(listener::close);
        cut();
    }

    private synchronized void become(State next) {
        state = next;
        notifyAll();
    }

    private synchronized boolean awaitPassage() throws InterruptedException {
        while (state == State.STALLED) {
            wait();
        }
        return state == State.OPEN;
    }

    private void accept() throws IOException {
        while (!listener.isClosed()) {
            Socket client = listener.accept();
            sockets.add(client);
            inBackground(() -> serve(client));
        }
    }

    private void serve(Socket client) throws IOException, InterruptedException {
        try {
            if (awaitPassage()) {
                Socket server = new Socket(InetAddress.getLoopbackAddress(), port);
                sockets.add(server);
                try {
                    connect(client, server).run();
                } finally {
                    drop(server);
                }
            }
        } finally {
            drop(client);
        }
    }

    private Connection connect(Socket client, Socket server) throws IOException {
        client.setTcpNoDelay(true);
        server.setTcpNoDelay(true);
        if (peer == null) {
            return new Connection(new End(client, client), new End(server, server));
        }
        PeerSockets.write(server, PeerSockets.readHead(client));
        PeerSockets.write(client, PeerSockets.readHead(server));
        if (tls == null) {
            tls = PeerSockets.of(peer.stores(), Cluster.SECRET);
        }
        SSLSocket called = tls.asCalled(client);
        called.startHandshake();
        return new Connection(new End(client, called), new End(server, tls.asCaller(server)));
    }

    private final class Connection {
        private final End client;
        private final End server;
        private volatile String falseAnswer;

        Connection(End client, End server) {
            this.client = client;
            this.server = server;
        }

        void run() throws IOException, InterruptedException {
            inBackground(() -> relay(server));
            relay(client);
        }

        private void relay(End from) throws IOException, InterruptedException {
            try {
                byte[] buffer = new byte[65_536];
                int length = from.stream().getInputStream().read(buffer);
                while (awaitPassage() && length >= 0) {
                    LockSupport.parkNanos(delay.toNanos());
                    String piece = rewrite.apply(new String(buffer, 0, length, ISO_8859_1));
                    if (recorded != null) {
                        recorded.add(piece);
                    }
                    if (from.equals(client)) {
                        forward(piece);
                    } else {
                        answer(piece);
                    }
                    length = from.stream().getInputStream().read(buffer);
                }
            } finally {
                drop(client.socket());
                drop(server.socket());
            }
        }

        private void forward(String request) throws IOException {
            String fatal = fatalRequest;
            if (fatal != null && request.contains(fatal)) {
                drop(client.socket());
            }
            Replacement replaced = replacement;
            if (replaced != null && request.contains(replaced.request())) {
                falseAnswer = replaced.answer();
            }
            Trap set = trap.get();
            boolean sprung = set != null && request.contains(set.text()) && trap.compareAndSet(set, null);
            if (sprung) {
                set.before().run();
            }
            PeerSockets.write(server.stream(), request);
            if (sprung) {
                set.after().run();
            }
        }

        private void answer(String answer) throws IOException {
            String instead = falseAnswer;
            PeerSockets.write(client.stream(), instead == null ? answer : instead);
            if (instead != null) {
                drop(server.socket());
            }
        }
    }

    private void drop(Socket socket) {
        sockets.remove(socket);
        Unchecked.run(socket::close);
    }

    private static void inBackground(Unchecked.Action action) {
        Thread thread = new Thread(
                () -> {
                    try {
                        action.run();
                    } catch (Exception expected) {
                        // A closed socket is how each of these threads ends.
                    }
                },
                "proxy");
        thread.setDaemon(true);
        thread.start();
    }
}

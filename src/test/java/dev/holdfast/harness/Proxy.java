package dev.holdfast.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/** A TCP relay to a port on loopback, which a test can break: put it before PostgreSQL, Redis or a peer. */
public final class Proxy implements AutoCloseable {
    private enum State {
        OPEN,
        STALLED,
        CUT
    }

    private final URI target;
    private final ServerSocket listener =
            Unchecked.get(() -> new ServerSocket(0, 256, InetAddress.getLoopbackAddress()));
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private State state = State.OPEN;
    private volatile Duration delay = Duration.ZERO;
    private volatile String fatalRequest;
    private volatile int port;
    private final AtomicReference<Trap> trap = new AtomicReference<>();

    private record Trap(String text, Runnable before, Runnable after) {}

    private Proxy(URI target) {
        this.target = target;
        this.port = target.getPort();
        inBackground(this::accept);
    }

    /** Relays to a URL such as {@link Stores#redisUrl}, {@link Stores#databaseUrl} or {@link Node#url}. */
    public static Proxy to(String url) {
        return new Proxy(URI.create(url));
    }

    /** The target's URL with this proxy's port. */
    public String url() {
        return target.toString().replace("127.0.0.1:" + target.getPort(), "127.0.0.1:" + listener.getLocalPort());
    }

    /** Sends new connections to another port and leaves the open ones, as a changed DNS record does. */
    public void moveTo(int otherPort) {
        port = otherPort;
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

    /** Runs these steps around passing on the next request that has this text. */
    public void onRequest(String text, Runnable before, Runnable after) {
        trap.set(new Trap(text, before, after));
    }

    /** Relays again, first what was held back. */
    public void restore() {
        delay = Duration.ZERO;
        fatalRequest = null;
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
                inBackground(() -> relay(server, client, false));
                relay(client, server, true);
            }
        } finally {
            drop(client);
        }
    }

    private void relay(Socket from, Socket to, boolean requests) throws IOException, InterruptedException {
        try {
            to.setTcpNoDelay(true);
            byte[] buffer = new byte[65_536];
            int length = from.getInputStream().read(buffer);
            while (awaitPassage() && length >= 0) {
                LockSupport.parkNanos(delay.toNanos());
                if (requests) {
                    forward(buffer, length, from, to);
                } else {
                    to.getOutputStream().write(buffer, 0, length);
                }
                length = from.getInputStream().read(buffer);
            }
        } finally {
            drop(from);
            drop(to);
        }
    }

    private void forward(byte[] request, int length, Socket from, Socket to) throws IOException {
        Predicate<String> has = text -> new String(request, 0, length, ISO_8859_1).contains(text);
        String fatal = fatalRequest;
        if (fatal != null && has.test(fatal)) {
            drop(from);
        }
        Trap set = trap.get();
        boolean sprung = set != null && has.test(set.text()) && trap.compareAndSet(set, null);
        if (sprung) {
            set.before().run();
        }
        to.getOutputStream().write(request, 0, length);
        if (sprung) {
            set.after().run();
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

package dev.holdfast.app.embedded;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;

/** Free ports on loopback. */
public final class Ports {
    /** The range lies below the ports of outgoing connections, so that a restarted server finds its port free again. */
    private static final int FIRST = 12_000;

    private static final int LAST = 32_000;

    private Ports() {}

    public static int free() {
        return ThreadLocalRandom.current()
                .ints(1000, FIRST, LAST)
                .filter(Ports::isFree)
                .findFirst()
                .orElseThrow();
    }

    public static boolean isFree(int port) {
        try {
            new ServerSocket(port, 1, InetAddress.getLoopbackAddress()).close();
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}

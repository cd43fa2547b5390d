package dev.holdfast.harness;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Maven runs test classes in several JVMs at once, its forks. This class gives each fork its own share of the machine. */
public final class Fork {
    /** From 1. */
    static final int NUMBER = Integer.getInteger("holdfast.fork", 1);

    /** Below the ports that embedded stores and outgoing connections take. */
    private static final int FIRST_PORT = 2000;

    private static final int PORTS = 2500;
    private static final Set<Integer> given = ConcurrentHashMap.newKeySet();

    private Fork() {}

    /** A port on loopback that no test has been given before, so it is still free when its server starts, or starts again. */
    public static int freePort() {
        int first = FIRST_PORT + (NUMBER - 1) * PORTS;
        return ThreadLocalRandom.current()
                .ints(10L * PORTS, first, first + PORTS)
                .filter(given::add)
                .filter(Fork::isFree)
                .findFirst()
                .orElseThrow();
    }

    private static boolean isFree(int port) {
        try {
            new ServerSocket(port, 1, InetAddress.getLoopbackAddress()).close();
            return true;
        } catch (IOException taken) {
            return false;
        }
    }
}

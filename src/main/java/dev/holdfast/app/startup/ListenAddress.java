package dev.holdfast.app.startup;

import dev.holdfast.platform.config.BadSetting;
import dev.holdfast.platform.config.Environment;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.util.List;
import java.util.Locale;

/**
 * One of the two addresses that Quarkus will listen on. It is tried beforehand, as Quarkus would fail late and with a
 * stack trace.
 *
 * @param setting the start of its two variables' names
 */
record ListenAddress(String setting, String host, int port) {

    /** @param name as in {@code quarkus.<name>.port}, whose system property beats the variable */
    static ListenAddress of(Environment env, String name, int defaultPort) {
        String setting = "QUARKUS_" + name.toUpperCase(Locale.ROOT);
        String property = "quarkus." + name;
        ListenAddress listener = new ListenAddress(
                setting,
                System.getProperty(
                        property + ".host", env.text(setting + "_HOST").orElse("127.0.0.1")),
                Integer.getInteger(property + ".port", env.number(setting + "_PORT", defaultPort, 0, 65_535)));
        // Quarkus gets what was checked: it would stumble over a blank or padded variable.
        System.setProperty(property + ".host", listener.host);
        System.setProperty(property + ".port", Integer.toString(listener.port));
        return listener;
    }

    /** Binds each while those before it are still bound, which also finds two on one port. */
    static void checkFree(List<ListenAddress> listeners) {
        if (listeners.isEmpty()) {
            return;
        }
        ListenAddress first = listeners.get(0);
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(new InetSocketAddress(first.address(), first.port));
            checkFree(listeners.subList(1, listeners.size()));
        } catch (IOException e) {
            throw new BadSetting(
                    first.setting + "_PORT",
                    "is " + first.port + ", which cannot be opened (" + e.getMessage()
                            + "). Stop what listens there, or set another port.");
        }
    }

    String url() {
        String reachable = host.equals("0.0.0.0") || host.equals("::") ? "127.0.0.1" : host;
        return "http://" + (reachable.contains(":") ? "[" + reachable + "]" : reachable) + ":" + port;
    }

    @SuppressWarnings("AddressSelection") // Vert.x binds the first address too.
    private InetAddress address() {
        BadSetting bad =
                new BadSetting(setting + "_HOST", "must be an address of this machine, or 0.0.0.0 for all of them.");
        try {
            InetAddress address = InetAddress.getByName(host);
            if (address.isAnyLocalAddress()
                    || address.isLoopbackAddress()
                    || NetworkInterface.getByInetAddress(address) != null) {
                return address;
            }
            throw bad;
        } catch (IOException e) {
            throw bad;
        }
    }
}

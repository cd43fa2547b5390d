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
 * One of the two addresses that Quarkus will listen on. It is tried beforehand, because Quarkus would fail late, with a stack trace.
 *
 * @param setting the prefix of the variables that set the address, such as {@code QUARKUS_HTTP}
 */
record ListenAddress(String setting, String host, int port) {

    /** Reads {@code QUARKUS_<NAME>_HOST} and {@code _PORT}. A system property such as {@code quarkus.<name>.port} beats the variable. */
    static ListenAddress of(Environment env, String name, int defaultPort) {
        String setting = "QUARKUS_" + name.toUpperCase(Locale.ROOT);
        String property = "quarkus." + name;
        String hostVariable = env.text(setting + "_HOST").orElse("127.0.0.1");
        String host = System.getProperty(property + ".host", hostVariable);
        int port = Integer.getInteger(property + ".port", env.number(setting + "_PORT", defaultPort, 0, 65_535));
        // Quarkus gets the checked values, because it would stumble over a blank or padded variable.
        System.setProperty(property + ".host", host);
        System.setProperty(property + ".port", Integer.toString(port));
        return new ListenAddress(setting, host, port);
    }

    /** Binds each address while the earlier ones are still bound, which also detects two addresses with the same port. */
    static void checkFree(List<ListenAddress> addresses) {
        if (addresses.isEmpty()) {
            return;
        }
        ListenAddress first = addresses.get(0);
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(new InetSocketAddress(first.address(), first.port));
            checkFree(addresses.subList(1, addresses.size()));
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

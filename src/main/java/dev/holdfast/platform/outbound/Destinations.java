package dev.holdfast.platform.outbound;

import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import java.net.InetAddress;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.util.HexFormat;
import java.util.List;

/** Decides where Holdfast may send a request. Nothing here touches the network. */
public final class Destinations {
    private static final int MAX_URL_BYTES = 2048;
    private static final int MAX_PORT = 65_535;

    /** In hex, how the IPv6 addresses begin that end in an IPv4 address: the mapped, translated, compatible and NAT64 ones. */
    private static final List<String> IPV4_PREFIXES = List.of(
            "00000000000000000000ffff",
            "0000000000000000ffff0000",
            "000000000000000000000000",
            "0064ff9b0000000000000000");

    /** 169.254, in hex. */
    private static final String LINK_LOCAL_IPV4 = "a9fe";

    private Destinations() {}

    /** A refusal never quotes the text. The result is a {@link URL}, because a {@link URI} knows no host with an underscore. */
    public static URL parse(String field, String text) {
        try {
            URL url = new URL(new URI(Input.line(field, text, MAX_URL_BYTES)).toASCIIString());
            if (List.of("http", "https").contains(url.getProtocol())
                    && !url.getHost().isEmpty()
                    && url.getPort() != 0
                    && url.getPort() <= MAX_PORT) {
                return url;
            }
            throw notAUrl(field);
        } catch (URISyntaxException | MalformedURLException e) {
            throw notAUrl(field);
        }
    }

    /** Link-local addresses are refused, because clouds serve a machine's credentials there. Private networks are where services live. */
    static boolean allows(List<InetAddress> addressesOfHost) {
        return addressesOfHost.stream().noneMatch(Destinations::isLinkLocal);
    }

    /** Whether a redirect may be followed: it stays on the host, and does not give up TLS. */
    public static boolean allowsRedirect(URL from, URL to) {
        return from.getHost().equalsIgnoreCase(to.getHost()) && (isHttps(to) || !isHttps(from));
    }

    /** Whether the scheme, the host and the port are the same, so that credentials for one URL may be sent to the other. */
    public static boolean sameOrigin(URL one, URL other) {
        return isHttps(one) == isHttps(other)
                && one.getHost().equalsIgnoreCase(other.getHost())
                && port(one) == port(other);
    }

    static boolean isHttps(URL url) {
        return url.getProtocol().equals("https");
    }

    static int port(URL url) {
        return url.getPort() < 0 ? url.getDefaultPort() : url.getPort();
    }

    private static boolean isLinkLocal(InetAddress address) {
        String hex = HexFormat.of().formatHex(address.getAddress());
        return address.isLinkLocalAddress()
                || IPV4_PREFIXES.stream().anyMatch(prefix -> hex.startsWith(prefix + LINK_LOCAL_IPV4));
    }

    private static Problem notAUrl(String field) {
        return Input.invalid(field, "must be an http or https URL, such as https://example.com/path");
    }
}

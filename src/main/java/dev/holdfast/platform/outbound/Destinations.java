package dev.holdfast.platform.outbound;

import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import java.net.InetAddress;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.util.List;

/** Decides where Holdfast may send a request. Nothing here touches the network. */
final class Destinations {
    private static final int MAX_URL_BYTES = 2048;
    private static final int MAX_PORT = 65_535;

    private Destinations() {}

    /** A refusal never quotes the text. The result is a {@link URL}, because a {@link URI} knows no host with an underscore. */
    static URL parse(String field, String text) {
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
        return addressesOfHost.stream().noneMatch(InetAddress::isLinkLocalAddress);
    }

    private static Problem notAUrl(String field) {
        return Input.invalid(field, "must be an http or https URL, such as https://example.com/check");
    }
}

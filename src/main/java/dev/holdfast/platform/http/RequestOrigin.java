package dev.holdfast.platform.http;

import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.HostAndPort;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The address at which a client reached this node, such as {@code https://git.example.com}. Every link and clone URL begins with it, so the
 * client will send its token there.
 *
 * <p>Anyone can write a forwarding header, and a proxy may pass it on. So a forwarding header may do only one harmless thing: raise the
 * scheme to {@code https}. The host is always the one that the request itself names. Quarkus's own handling of these headers would let them
 * lower the scheme and change the port.
 */
public record RequestOrigin(String url) {
    /** Each proxy may add its own value to a list. */
    private static final Map<String, Pattern> SIGNS_OF_TLS = Map.of(
            "X-Forwarded-Proto", Pattern.compile("(?i)(^|,)\\s*https\\s*(,|$)"),
            "X-Forwarded-Scheme", Pattern.compile("(?i)(^|,)\\s*https\\s*(,|$)"),
            "X-Forwarded-Ssl", Pattern.compile("(?i)^on$"),
            "Forwarded", Pattern.compile("(?i)(^|[,;])\\s*proto=\"?https\"?\\s*([,;]|$)"));

    public static RequestOrigin of(HttpServerRequest request) {
        return new RequestOrigin((usesTls(request) ? "https://" : "http://") + authority(request));
    }

    private static boolean usesTls(HttpServerRequest request) {
        for (Map.Entry<String, Pattern> sign : SIGNS_OF_TLS.entrySet()) {
            for (String value : request.headers().getAll(sign.getKey())) {
                if (sign.getValue().matcher(value).find()) {
                    return true;
                }
            }
        }
        return request.isSSL();
    }

    /** A request of HTTP/1.0 may name no host. */
    private static String authority(HttpServerRequest request) {
        HostAndPort named = request.authority();
        if (named != null) {
            return named.port() < 0 ? named.host() : named.host() + ":" + named.port();
        }
        String address = request.localAddress().hostAddress();
        return (address.contains(":") ? "[" + address + "]" : address) + ":"
                + request.localAddress().port();
    }
}

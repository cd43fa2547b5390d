package dev.holdfast.platform.outbound;

import io.netty.handler.ssl.NotSslRecordException;
import io.vertx.core.Future;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.SocketAddress;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.URL;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import javax.net.ssl.SSLException;

/**
 * Opens one request, which follows no redirect. It connects to the very addresses that it has checked, so a name server cannot give
 * another one in between. A failure is told in fixed words, because an exception's message may quote the URL.
 */
final class Connector {
    private final HttpClient client;
    private final HttpMethod method;
    private final URL url;
    private final Map<String, String> headers;
    private final Duration deadline;

    private static final class LinkLocalException extends Exception {}

    Connector(HttpClient client, HttpMethod method, URL url, Map<String, String> headers, Duration deadline) {
        this.client = client;
        this.method = method;
        this.url = url;
        this.headers = headers;
        this.deadline = deadline;
    }

    Future<HttpClientRequest> connect(List<InetAddress> addresses, BooleanSupplier givenUp) {
        return Destinations.allows(addresses)
                ? tryInTurn(addresses, givenUp)
                : Future.failedFuture(new LinkLocalException());
    }

    /** Words that follow the name of the service. */
    String reason(Throwable failure) {
        if (failure instanceof LinkLocalException) {
            return "has a link-local address, which Holdfast does not call";
        }
        if (failure instanceof TimeoutException) {
            return "did not answer within " + deadline.toSeconds() + " seconds";
        }
        if (failure instanceof UnknownHostException) {
            return "has a host name that cannot be resolved";
        }
        if (failure instanceof SSLException) {
            return "could not be reached over TLS, perhaps because its certificate is not trusted";
        }
        return failure instanceof SocketException ? "could not be reached" : "gave no complete HTTP answer";
    }

    /** Whether the address or the certificate is refused, or the server speaks another protocol. */
    static boolean isPermanent(Throwable failure) {
        Throwable cause = failure.getCause();
        return failure instanceof LinkLocalException
                || failure instanceof CertificateException
                || failure instanceof NotSslRecordException
                // This is what Netty throws for an answer that is not HTTP.
                || failure instanceof IllegalArgumentException
                || (cause != null && isPermanent(cause));
    }

    /** Nothing has been sent before one address accepts. If none does, a permanent failure tells more than a later one. */
    private Future<HttpClientRequest> tryInTurn(List<InetAddress> addresses, BooleanSupplier givenUp) {
        Future<HttpClientRequest> first = client.request(options(addresses.get(0)));
        return first.recover(failure -> addresses.size() == 1 || givenUp.getAsBoolean()
                ? first
                : tryInTurn(addresses.subList(1, addresses.size()), givenUp)
                        .recover(later -> Future.failedFuture(isPermanent(failure) ? failure : later)));
    }

    private RequestOptions options(InetAddress address) {
        int port = Destinations.port(url);
        RequestOptions options = new RequestOptions()
                .setMethod(method)
                .setServer(SocketAddress.inetSocketAddress(new InetSocketAddress(address, port)))
                .setSsl(Destinations.isHttps(url))
                .setHost(url.getHost())
                .setPort(port)
                .setURI(url.getPath().isEmpty() ? "/" + url.getFile() : url.getFile())
                .setFollowRedirects(false)
                .setConnectTimeout(deadline.toMillis())
                .putHeader("User-Agent", "Holdfast");
        headers.forEach(options::putHeader);
        String userInfo = url.getUserInfo();
        return userInfo == null
                ? options
                : options.putHeader(
                        "Authorization", "Basic " + UserInfo.parse(userInfo).basic());
    }
}

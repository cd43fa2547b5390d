package dev.holdfast.platform.outbound;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.SocketAddress;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.URL;
import java.net.URLDecoder;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;

/**
 * One POST and its answer. It connects to the very addresses that it has checked, so a name server cannot give another one in between.
 * A failure is told in fixed words, because an exception's message may quote the URL.
 */
final class PostExchange {
    private static final int MAX_ANSWER_BYTES = 64 << 10;

    private final HttpClient client;
    private final URL url;
    private final Map<String, String> headers;
    private final String json;
    private final Duration deadline;
    private final Promise<Reply> reply = Promise.promise();

    PostExchange(HttpClient client, URL url, Map<String, String> headers, String json, Duration deadline) {
        this.client = client;
        this.url = url;
        this.headers = headers;
        this.json = json;
        this.deadline = deadline;
    }

    Future<Reply> run(Future<List<InetAddress>> addresses) {
        addresses
                .compose(found -> Destinations.allows(found)
                        ? connect(found).compose(this::send)
                        : Future.<Reply>succeededFuture(
                                new Reply.Failed("has a link-local address, which Holdfast does not call")))
                .timeout(deadline.toMillis(), TimeUnit.MILLISECONDS)
                .otherwise(failure -> new Reply.Failed(reason(failure)))
                .onSuccess(reply::tryComplete);
        return reply.future();
    }

    /** Tries the addresses in turn. Nothing has been sent before one of them accepts. */
    private Future<HttpClientRequest> connect(List<InetAddress> addresses) {
        Future<HttpClientRequest> first = client.request(options(addresses.get(0)));
        return first.recover(failure -> addresses.size() == 1 || reply.future().isComplete()
                ? first
                : connect(addresses.subList(1, addresses.size())));
    }

    private RequestOptions options(InetAddress address) {
        int port = url.getPort() < 0 ? url.getDefaultPort() : url.getPort();
        RequestOptions options = new RequestOptions()
                .setMethod(HttpMethod.POST)
                .setServer(SocketAddress.inetSocketAddress(new InetSocketAddress(address, port)))
                .setSsl(url.getProtocol().equals("https"))
                .setHost(url.getHost())
                .setPort(port)
                .setURI(url.getPath().isEmpty() ? "/" + url.getFile() : url.getFile())
                .setFollowRedirects(false)
                .setConnectTimeout(deadline.toMillis())
                .putHeader("Content-Type", "application/json")
                .putHeader("User-Agent", "Holdfast");
        headers.forEach(options::putHeader);
        return url.getUserInfo() == null ? options : options.putHeader("Authorization", basic(url.getUserInfo()));
    }

    private static String basic(String userInfo) {
        String pair =
                URLDecoder.decode((userInfo.contains(":") ? userInfo : userInfo + ":").replace("+", "%2B"), UTF_8);
        return "Basic " + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8));
    }

    private Future<Reply> send(HttpClientRequest request) {
        request.exceptionHandler(alsoFailsTheResponse -> {});
        // An exchange that is given up must not keep its connection. If it is given up already, nothing is sent.
        reply.future().onSuccess(outcome -> {
            if (outcome instanceof Reply.Failed) {
                request.reset();
            }
        });
        return reply.future().isComplete() ? reply.future() : request.send(json).compose(this::read);
    }

    private Future<Reply> read(HttpClientResponse response) {
        Buffer body = Buffer.buffer();
        response.exceptionHandler(alsoFailsTheEnd -> {});
        response.handler(chunk -> {
            if (body.length() + chunk.length() > MAX_ANSWER_BYTES) {
                reply.tryComplete(new Reply.Failed("answered with more than " + (MAX_ANSWER_BYTES >> 10) + " KiB"));
            } else {
                body.appendBuffer(chunk);
            }
        });
        return response.end().map(ended -> new Reply.Answered(response.statusCode(), body));
    }

    private String reason(Throwable failure) {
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
}

package dev.holdfast.platform.outbound;

import static dev.holdfast.platform.async.Unis.fromFuture;

import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.tracing.TracingPolicy;
import jakarta.inject.Singleton;
import java.net.InetAddress;
import java.net.URL;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Sends JSON to a user's service, signed as Standard Webhooks specifies, and downloads from a user's server. */
@Singleton
public class OutboundClient {
    private static final int RESOLVE_SECONDS = 2;

    /** Less than common servers keep an idle connection, so that none is reused just as its server closes it. */
    private static final int KEEP_ALIVE_SECONDS = 1;

    /** The most connections that deliveries open to one server. It leaves room for every webhook. */
    private static final int DELIVERY_CONNECTIONS = 2048;

    private final HostResolver resolver = new HostResolver();
    private final HttpClient client;

    /** Deliveries have connections of their own, so that a write's request to the same server never waits for them. */
    private final HttpClient deliveries;

    OutboundClient(Vertx vertx, Settings settings) {
        this.client = newClient(vertx, settings.node().maxRequests());
        this.deliveries = newClient(vertx, DELIVERY_CONNECTIONS);
    }

    private static HttpClient newClient(Vertx vertx, int connectionsPerServer) {
        return vertx.httpClientBuilder()
                // A trace would record the URL.
                .with(new HttpClientOptions()
                        .setTracingPolicy(TracingPolicy.IGNORE)
                        .setKeepAliveTimeout(KEEP_ALIVE_SECONDS))
                // No request waits for the connection of a slow one.
                .with(new PoolOptions().setHttp1MaxSize(connectionsPerServer))
                // A broken connection fails its request, if it has one. Vert.x would log it as an error besides.
                .withConnectHandler(connection -> connection.exceptionHandler(broken -> {}))
                .build();
    }

    /** Checks a URL from a client. A host that cannot be resolved yet is accepted, since each request checks the addresses again. */
    public Uni<Secret> checkUrl(String field, String text) {
        URL url = Destinations.parse(field, text);
        return fromFuture(() ->
                        resolve(url).timeout(RESOLVE_SECONDS, TimeUnit.SECONDS).otherwise(List.<InetAddress>of()))
                .map(addresses -> {
                    if (!Destinations.allows(addresses)) {
                        throw Input.invalid(field, "must not lead to a link-local address");
                    }
                    return new Secret(text);
                });
    }

    /**
     * Sends the body once. Whatever the service or the network does is a {@link Reply}, and no failure.
     *
     * @param messageId the header {@code webhook-id}, which stays the same when a message is sent again
     * @param deadline for the whole exchange, from resolving the host to the answer's last byte
     */
    public Uni<Reply> post(Endpoint to, String messageId, String json, Duration deadline) {
        return post(client, PostExchange.Wanted.WHOLE_ANSWER, to, messageId, Map.of(), json, deadline);
    }

    /**
     * As {@link #post}, with further headers, for a caller that needs only the status. A body that is too long, or never ends, is then no
     * failure.
     */
    public Uni<Reply> deliver(
            Endpoint to, String messageId, Map<String, String> furtherHeaders, String json, Duration deadline) {
        return post(deliveries, PostExchange.Wanted.STATUS, to, messageId, furtherHeaders, json, deadline);
    }

    private Uni<Reply> post(
            HttpClient via,
            PostExchange.Wanted wanted,
            Endpoint to,
            String messageId,
            Map<String, String> furtherHeaders,
            String json,
            Duration deadline) {
        URL url = Destinations.parse("url", to.url().reveal());
        return fromFuture(() -> {
            Map<String, String> headers = new HashMap<>(furtherHeaders);
            headers.putAll(to.signatureHeaders(messageId, Instant.now(), json));
            Connector connector = new Connector(via, HttpMethod.POST, url, headers, deadline);
            return new PostExchange(connector, json, wanted, deadline).run(resolve(url));
        });
    }

    /**
     * Sends a request once, and gives the answer as soon as it begins, whatever its status. A failure has the cause {@code refused} if
     * trying again is of no use, and its detail holds no part of the URL.
     *
     * @param body sent with POST, or null for GET
     * @param deadline for the answer to begin
     */
    public Uni<Download> download(URL url, Map<String, String> headers, @Nullable Buffer body, Duration deadline) {
        HttpMethod method = body == null ? HttpMethod.GET : HttpMethod.POST;
        Connector connector = new Connector(client, method, url, headers, deadline);
        return fromFuture(() -> new DownloadExchange(connector, body, deadline).run(resolve(url)));
    }

    private Future<List<InetAddress>> resolve(URL url) {
        return resolver.resolve(url.getHost());
    }
}

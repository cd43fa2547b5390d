package dev.holdfast.app.startup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.config.StoreUrl;
import io.vertx.core.net.NetClientOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.redis.client.RedisClientType;
import io.vertx.redis.client.RedisOptions;
import io.vertx.redis.client.RedisRole;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A parsed {@code redis://user:password@host:port/db}, or {@code redis-sentinel://:password@host,host/db?master=name}. With
 * {@code rediss} in place of {@code redis} the connection uses TLS, and {@code cacert} may name the certificates to trust.
 */
final class RedisUrl {
    private final StoreUrl url;
    private final boolean sentinel;
    private final boolean tls;
    private final Optional<Path> trusted;

    /** Refuses a bad URL with an {@link IllegalArgumentException} whose message quotes no part of the URL. */
    RedisUrl(Secret text) {
        sentinel = text.reveal().matches("(?i)rediss?-sentinel:.*");
        url = StoreUrl.parse(text, sentinel ? 26_379 : 6379);
        tls = url.scheme().startsWith("rediss");
        url.allowOnly("master", "cacert");
        trusted = url.file("cacert");
        if (!url.scheme().matches("rediss?(-sentinel)?")) {
            throw new IllegalArgumentException(
                    "has a scheme other than redis, rediss, redis-sentinel and rediss-sentinel");
        }
        if (!url.path().matches("\\d{0,5}")) {
            throw new IllegalArgumentException("has a database that is not a number");
        }
        if (sentinel && url.parameters().getOrDefault("master", "").isEmpty()) {
            throw new IllegalArgumentException("needs ?master=<name> for Sentinel");
        }
        if (!sentinel && (url.addresses().size() > 1 || url.parameters().containsKey("master"))) {
            throw new IllegalArgumentException("has several hosts or a master, which needs redis-sentinel://");
        }
        if (!tls && trusted.isPresent()) {
            throw new IllegalArgumentException("has a cacert, which needs rediss://");
        }
    }

    RedisOptions options() {
        String database = url.path().isEmpty() ? "" : "/" + url.path();
        String user = url.user().isEmpty() ? "" : "?user=" + URLEncoder.encode(url.user(), UTF_8);
        // The endpoints leave out the password, because the client quotes them in its errors.
        List<String> endpoints = new ArrayList<>();
        url.addresses().forEach(address -> endpoints.add((tls ? "rediss://" : "redis://") + address + database + user));
        RedisOptions options = new RedisOptions().setEndpoints(endpoints);
        if (!url.password().reveal().isEmpty()) {
            options.setPassword(url.password().reveal());
        }
        if (sentinel) {
            options.setType(RedisClientType.SENTINEL)
                    .setMasterName(url.parameters().get("master"))
                    .setRole(RedisRole.MASTER)
                    .setAutoFailover(true);
        }
        if (tls) {
            NetClientOptions net = options.getNetClientOptions();
            net.setSsl(true).setTrustAll(false).setHostnameVerificationAlgorithm("HTTPS");
            trusted.ifPresent(file -> net.setTrustOptions(new PemTrustOptions().addCertPath(file.toString())));
        }
        return options;
    }
}

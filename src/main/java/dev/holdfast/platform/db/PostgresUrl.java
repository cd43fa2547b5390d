package dev.holdfast.platform.db;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.config.StoreUrl;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.pgclient.SslMode;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * A {@code postgresql://user:password@host:port/db} URL. Both the reactive client and JDBC are set up from it, so they read it the same
 * way. {@code sslmode} and {@code sslrootcert} mean what they mean to {@code psql}.
 */
public final class PostgresUrl {
    private static final List<String> SSL_MODES =
            List.of("disable", "allow", "prefer", "require", "verify-ca", "verify-full");

    private final StoreUrl url;
    private final SslMode sslMode;
    private final Optional<Path> rootCertificates;

    /** Refuses a bad URL with an {@link IllegalArgumentException} whose message holds no part of the URL. */
    public PostgresUrl(Secret text) {
        url = StoreUrl.parse(text, 5432);
        if (!url.scheme().matches("postgres(ql)?")) {
            throw new IllegalArgumentException("has another scheme");
        }
        if (url.addresses().size() > 1) {
            throw new IllegalArgumentException("has several hosts; give the one that leads to the primary");
        }
        if (url.user().isEmpty()) {
            throw new IllegalArgumentException("has no user");
        }
        url.allowOnly("sslmode", "sslrootcert", "options");
        rootCertificates = url.file("sslrootcert");
        String mode = url.parameters().getOrDefault("sslmode", "prefer").toLowerCase(Locale.ROOT);
        if (!SSL_MODES.contains(mode)) {
            throw new IllegalArgumentException("has an sslmode other than " + String.join(", ", SSL_MODES));
        }
        sslMode = SslMode.of(mode.equals("require") && rootCertificates.isPresent() ? "verify-ca" : mode);
        if (verifies() && rootCertificates.isEmpty()) {
            throw new IllegalArgumentException("needs sslrootcert=<PEM file> for its sslmode");
        }
    }

    /** The reactive client's options. */
    public static PgConnectOptions parse(Secret url) {
        return new PostgresUrl(url).connectOptions();
    }

    private PgConnectOptions connectOptions() {
        PgConnectOptions options = new PgConnectOptions()
                .setHost(address().host().replaceAll("[\\[\\]]", ""))
                .setPort(address().port())
                .setDatabase(database())
                .setUser(user())
                .setPassword(password().reveal())
                .setSslMode(sslMode)
                .setTrustAll(!verifies())
                .setHostnameVerificationAlgorithm(sslMode == SslMode.VERIFY_FULL ? "HTTPS" : "");
        // The client sends this start-up parameter by default, and PgBouncer refuses it. SessionSetup sets it instead.
        options.getProperties().remove("extra_float_digits");
        if (verifies()) {
            options.setTrustOptions(new PemTrustOptions()
                    .addCertPath(rootCertificates.orElseThrow().toString()));
        }
        serverOptions().ifPresent(text -> options.addProperty("options", text));
        return options;
    }

    /** The JDBC URL. It has neither the user nor the password, so it may be logged. */
    public String jdbc() {
        Optional<String> trusted = rootCertificates.map(file -> "&sslrootcert=" + encode(file.toString()));
        Optional<String> options = serverOptions().map(text -> "&options=" + encode(text));
        return "jdbc:postgresql://" + address() + "/" + encode(database()) + "?loginTimeout=15&sslmode=" + sslMode.value
                + trusted.orElse("") + options.orElse("");
    }

    public StoreUrl.Address address() {
        return url.addresses().get(0);
    }

    public String user() {
        return url.user();
    }

    public Secret password() {
        return url.password();
    }

    private String database() {
        return url.path().isEmpty() ? user() : url.path();
    }

    private Optional<String> serverOptions() {
        return Optional.ofNullable(url.parameters().get("options"));
    }

    private boolean verifies() {
        return sslMode == SslMode.VERIFY_CA || sslMode == SslMode.VERIFY_FULL;
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, UTF_8);
    }
}

package dev.holdfast.platform.config;

import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The settings as the operator gave them, each checked. The node provides a store or an admin token that is left out, and {@link #complete}
 * then makes the {@link Settings}.
 */
public record OperatorSettings(
        Path dataDir,
        Optional<Secret> databaseUrl,
        Optional<Secret> redisUrl,
        Optional<Secret> adminToken,
        Settings.Node node,
        Settings.Storage storage,
        Settings.Upkeep upkeep,
        Settings.Retries retries,
        Duration webhookTimeout,
        Settings.Stop stop,
        Settings.Telemetry telemetry,
        Map<String, Secret> migrationDatabases) {

    public static final String DATA_DIR = "HOLDFAST_DATA_DIR";
    public static final String DATABASE_URL = "HOLDFAST_DATABASE_URL";
    public static final String REDIS_URL = "HOLDFAST_REDIS_URL";
    public static final String ADMIN_TOKEN = "HOLDFAST_ADMIN_TOKEN";

    private static final String NODE_NAME = "HOLDFAST_NODE_NAME";
    private static final String NODE_URL = "HOLDFAST_NODE_URL";
    private static final String CLUSTER_SECRET = "HOLDFAST_CLUSTER_SECRET";
    private static final String TRACES_URL = "HOLDFAST_TRACES_URL";
    private static final Pattern MIGRATION_DATABASE = Pattern.compile("HOLDFAST_MIGRATIONS_DATABASES_(\\w+)_URL");

    /** Throws {@link BadSetting} for the first setting that is wrong. */
    public static OperatorSettings from(Environment env) {
        OperatorSettings settings = new OperatorSettings(
                env.path(DATA_DIR).orElse(Path.of("data").toAbsolutePath()),
                env.text(DATABASE_URL).map(Secret::new),
                env.text(REDIS_URL).map(Secret::new),
                credential(env, ADMIN_TOKEN),
                node(env),
                storage(env),
                upkeep(env),
                new Settings.Retries(
                        env.number("HOLDFAST_RETRY_LIMIT", 20, 0, 1000),
                        env.positiveDuration("HOLDFAST_RETRY_FIRST_DELAY", Duration.ofSeconds(1))),
                env.positiveDuration("HOLDFAST_WEBHOOK_TIMEOUT", Duration.ofSeconds(15)),
                stop(env),
                telemetry(env),
                migrationDatabases(env));
        Settings.Cluster cluster = settings.node.cluster();
        if (cluster != null) {
            settings.requireStores("in a cluster, whose nodes share one PostgreSQL and one Redis");
            if (settings.adminToken.equals(Optional.of(cluster.secret()))) {
                throw new BadSetting(CLUSTER_SECRET, "must differ from " + ADMIN_TOKEN + ".");
            }
        }
        return settings;
    }

    /** Stops the start unless both stores have a URL. {@code where} ends the message, and says why embedded stores will not do. */
    public void requireStores(String where) {
        if (databaseUrl.isEmpty() && redisUrl.isEmpty()) {
            throw new BadSetting(DATABASE_URL, "and " + REDIS_URL + " must be set " + where + ".");
        }
        if (databaseUrl.isEmpty() || redisUrl.isEmpty()) {
            throw new BadSetting(databaseUrl.isEmpty() ? DATABASE_URL : REDIS_URL, "must be set " + where + ".");
        }
    }

    public Settings complete(Secret database, Secret token) {
        return new Settings(
                dataDir,
                database,
                token,
                node,
                storage,
                upkeep,
                retries,
                webhookTimeout,
                stop,
                telemetry,
                migrationDatabases);
    }

    /** The variable behind a key of {@link #migrationDatabases}. */
    public static String migrationDatabaseSetting(String key) {
        return "HOLDFAST_MIGRATIONS_DATABASES_" + key.toUpperCase(Locale.ROOT) + "_URL";
    }

    private static Settings.Node node(Environment env) {
        Settings.Cluster cluster = cluster(env);
        Optional<String> name = name(env, NODE_NAME);
        if (cluster != null && name.isEmpty()) {
            throw new BadSetting(NODE_NAME, "must be set in a cluster, to a name that no other node has.");
        }
        return new Settings.Node(
                name.orElse("local"),
                name(env, "HOLDFAST_VIRTUAL_STORAGE").orElse("default"),
                env.number("HOLDFAST_REPLICATION_FACTOR", cluster == null ? 1 : 3, 1, 9),
                env.number("HOLDFAST_MAX_REQUESTS", 512, 2, 100_000),
                cluster);
    }

    private static Settings.@Nullable Cluster cluster(Environment env) {
        Optional<URI> url = env.text(NODE_URL).map(OperatorSettings::nodeUrl);
        Optional<Secret> secret = credential(env, CLUSTER_SECRET);
        Optional<Path> certificates = env.path("HOLDFAST_CLUSTER_CA_FILE");
        Duration replaceAfter = env.positiveDuration("HOLDFAST_REPLACE_NODE_AFTER", Duration.ofMinutes(10));
        if (certificates.isPresent()
                && !(Files.isRegularFile(certificates.get()) && Files.isReadable(certificates.get()))) {
            throw new BadSetting("HOLDFAST_CLUSTER_CA_FILE", "must name a readable file of PEM certificates.");
        }
        if (url.isEmpty() && secret.isEmpty()) {
            return null;
        }
        return new Settings.Cluster(
                url.orElseThrow(() ->
                        new BadSetting(NODE_URL, "must be set with " + CLUSTER_SECRET + ". Unset both for one node.")),
                secret.orElseThrow(() -> new BadSetting(
                        CLUSTER_SECRET, "must be set with " + NODE_URL + ", to the same value on every node.")),
                certificates.orElse(null),
                replaceAfter);
    }

    private static URI nodeUrl(String text) {
        String remedy = "must be http://host:port or https://host:port, as peers reach this node.";
        return httpUrl(text.toLowerCase(Locale.ROOT), "https?://[^/?#@]+", new BadSetting(NODE_URL, remedy));
    }

    /** Removes {@code /v1/traces} from the end, because the exporter appends it. */
    private static URI collectorUrl(String text) {
        String remedy = "must be the URL of an OTLP collector, such as http://collector:4318.";
        return httpUrl(text.replaceFirst("/v1/traces/?$", ""), "https?://[^?#@]+", new BadSetting(TRACES_URL, remedy));
    }

    private static URI httpUrl(String text, String form, BadSetting bad) {
        try {
            URI url = new URI(text.replaceFirst("/$", ""));
            if (!url.toString().matches(form) || url.getHost() == null || url.getPort() > 65_535) {
                throw bad;
            }
            return url;
        } catch (URISyntaxException e) {
            throw bad;
        }
    }

    private static Settings.Storage storage(Environment env) {
        long maxPackBytes = env.bytes("HOLDFAST_MAX_PACK_SIZE", 16L << 30);
        if (maxPackBytes == 0) {
            throw new BadSetting("HOLDFAST_MAX_PACK_SIZE", "must be more than zero, such as 16GiB.");
        }
        return new Settings.Storage(
                env.positiveDuration("HOLDFAST_STORAGE_TIMEOUT", Duration.ofSeconds(5)),
                env.number("HOLDFAST_STORAGE_MAX_CALLS", 256, 1, 100_000),
                env.number("HOLDFAST_STORAGE_MAX_TRANSFERS", 64, 1, 10_000),
                env.positiveDuration("HOLDFAST_READ_TIMEOUT", Duration.ofSeconds(20)),
                env.positiveDuration("HOLDFAST_CIRCUIT_OPEN_FOR", Duration.ofSeconds(2)),
                env.bytes("HOLDFAST_MIN_FREE_SPACE", 128L << 20),
                maxPackBytes);
    }

    private static Settings.Upkeep upkeep(Environment env) {
        Duration grace = env.duration("HOLDFAST_GRACE", Duration.ofDays(14));
        Duration history = env.duration("HOLDFAST_HISTORY", Collections.max(List.of(Duration.ofDays(30), grace)));
        if (history.compareTo(grace) < 0) {
            throw new BadSetting(
                    "HOLDFAST_HISTORY", "must be at least HOLDFAST_GRACE, which is counted from the ref log.");
        }
        return new Settings.Upkeep(
                grace,
                env.duration("HOLDFAST_REMOVE_AFTER", Duration.ofDays(1)),
                history,
                env.positiveDuration("HOLDFAST_VERIFY_EVERY", Duration.ofDays(7)));
    }

    private static Settings.Stop stop(Environment env) {
        boolean clustered = env.text(NODE_URL).isPresent();
        return new Settings.Stop(
                env.duration("HOLDFAST_STOP_DELAY", Duration.ofSeconds(clustered ? 2 : 0)),
                env.duration("HOLDFAST_STOP_TIMEOUT", Duration.ofMinutes(1)));
    }

    private static Settings.Telemetry telemetry(Environment env) {
        Optional<String> format = env.matching("HOLDFAST_LOG_FORMAT", "(?i)text|json", "must be text or json.");
        return new Settings.Telemetry(
                format.filter("json"::equalsIgnoreCase).isPresent(),
                env.text(TRACES_URL).map(OperatorSettings::collectorUrl).orElse(null),
                env.number("HOLDFAST_TRACES_PERCENT", 100, 0, 100));
    }

    private static Map<String, Secret> migrationDatabases(Environment env) {
        Map<String, Secret> databases = new HashMap<>();
        for (String name : env.names()) {
            Matcher setting = MIGRATION_DATABASE.matcher(name);
            if (setting.matches()) {
                env.text(name)
                        .ifPresent(url -> databases.put(setting.group(1).toLowerCase(Locale.ROOT), new Secret(url)));
            }
        }
        return Map.copyOf(databases);
    }

    private static Optional<String> name(Environment env, String setting) {
        String remedy =
                "must be at most 63 letters, digits, dots, dashes and underscores, and start with a letter or digit.";
        return env.matching(setting, "[A-Za-z0-9][\\w.-]{0,62}", remedy);
    }

    private static Optional<Secret> credential(Environment env, String setting) {
        String remedy = "must be printable ASCII without spaces, such as the output of `openssl rand -hex 32`.";
        return env.matching(setting, "\\p{Graph}{1,1024}", remedy).map(Secret::new);
    }
}

package dev.holdfast.harness;

import static org.awaitility.Awaitility.await;

import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.db.PostgresUrl;
import java.net.URI;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;

/** The stores of one installation: an empty PostgreSQL database and an empty Redis database. */
public final class Stores implements AutoCloseable {
    private static final AtomicInteger installations = new AtomicInteger();

    private final Server postgres;
    private final Server redis;
    private final int number;

    private static final class Shared {
        static final Server POSTGRES = withLogins(Server.postgres());
        static final Server REDIS = Server.redis();
    }

    private Stores(Server postgres, Server redis, int number) {
        this.postgres = postgres;
        this.redis = redis;
        this.number = number;
    }

    private Stores(Server postgres, Server redis) {
        this(postgres, redis, installations.incrementAndGet());
        if (Production.ENABLED) {
            // A server is usually set up for a language, while the embedded one compares text as bytes.
            administer(
                    postgres,
                    "CREATE DATABASE " + databaseName() + " OWNER " + Server.OWNER
                            + " TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-US'");
            // A copy of the database, with which tests restore it, keeps this right although it has another owner.
            sql("GRANT CREATE ON SCHEMA public TO " + Server.OWNER);
            // A test's own triggers may use the test's own tables, in a node's session.
            sql(
                    "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO %1$s; ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO %1$s"
                            .formatted(Server.OWNER));
        } else {
            administer(postgres, "CREATE DATABASE " + databaseName());
        }
    }

    /** On the servers that all tests share, so do not stop, flush or reconfigure those. A {@link Proxy} can cut them off. */
    public static Stores fresh() {
        return new Stores(Shared.POSTGRES, Shared.REDIS);
    }

    /** On servers of their own, which the test may stop and start. This costs a few seconds. */
    public static Stores isolated() {
        return new Stores(withLogins(Server.postgres()), Server.redis());
    }

    /** With only Redis of their own, which costs next to nothing. */
    public static Stores withIsolatedRedis() {
        return new Stores(Shared.POSTGRES, Server.redis());
    }

    /** The same installation on a new standby of its PostgreSQL, which must be its own. */
    public Stores onStandby() {
        return new Stores(postgres.standby(), redis, number);
    }

    /** The same installation with another, empty Redis that has the same password. */
    public Stores withOtherRedis() {
        return new Stores(postgres, redis.redisTwin(), number);
    }

    public Server postgres() {
        return postgres;
    }

    public Server redis() {
        return redis;
    }

    public String databaseName() {
        return "test_" + number;
    }

    /** Leads straight to the server, as its superuser. */
    public String databaseUrl() {
        return postgres.url(databaseName());
    }

    public String redisUrl() {
        return redis.url(Integer.toString(number));
    }

    /** What a node gets. It differs from {@link #databaseUrl} only in {@link Production}. */
    public String nodeDatabaseUrl() {
        return postgres.nodeUrl(databaseName());
    }

    /** What a node gets. It differs from {@link #redisUrl} only in {@link Production}. */
    public String nodeRedisUrl() {
        return redis.nodeUrl(Integer.toString(number));
    }

    /** Runs Redis commands. */
    public <T> T redis(Function<Jedis, T> commands) {
        try (Jedis client = new Jedis(URI.create(redisUrl()))) {
            return commands.apply(client);
        }
    }

    /** Waits until no node keeps a lease from an earlier write. The next write then needs Redis, and reads the catalog afresh. */
    public void awaitNoLeases() {
        await().pollInterval(Duration.ofMillis(20))
                .until(() -> redis(redis -> redis.keys("holdfast:lease:repository:[0-9]*"))
                        .isEmpty());
    }

    /** A connection for the test to close, as when it holds a lock or a transaction. */
    public Connection connect() {
        return Unchecked.get(() -> connect(databaseUrl()));
    }

    /** Runs a statement with {@code ?} parameters, or several without, and gives the rows of the first, if any. */
    public List<Map<String, Object>> sql(String sql, Object... arguments) {
        return Unchecked.get(() -> {
            try (Connection connection = connect();
                    PreparedStatement statement = connection.prepareStatement(sql)) {
                for (int i = 0; i < arguments.length; i++) {
                    statement.setObject(i + 1, arguments[i]);
                }
                return statement.execute() ? rows(statement.getResultSet()) : List.of();
            }
        });
    }

    /** The first column of a query's first row. */
    public <T> T value(Class<T> type, String sql, Object... arguments) {
        return type.cast(sql(sql, arguments).get(0).values().iterator().next());
    }

    /** How many statements that are like this pattern wait for a lock. */
    public long lockWaits(String pattern) {
        return value(
                Long.class,
                "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE ?",
                pattern);
    }

    /** Stops the servers that are not shared. */
    @Override
    public void close() {
        Stream.of(postgres, redis)
                .filter(server -> server != Shared.POSTGRES && server != Shared.REDIS)
                .forEach(Server::stop);
    }

    /** Connects to any {@code postgresql://} URL. */
    public static Connection connect(String databaseUrl) throws SQLException {
        PostgresUrl url = new PostgresUrl(new Secret(databaseUrl));
        return DriverManager.getConnection(
                url.jdbc(), url.user(), url.password().reveal());
    }

    /**
     * In {@link Production}, adds the role of the nodes. Otherwise sets the same password anew, so that a connection hashes it once
     * instead of 4,096 times.
     */
    private static Server withLogins(Server postgres) {
        String command = Production.ENABLED
                ? "CREATE ROLE " + Server.OWNER + " LOGIN"
                : "SET scram_iterations = 1; ALTER ROLE holdfast";
        administer(postgres, command + " PASSWORD '" + postgres.password() + "'");
        return postgres;
    }

    private static void administer(Server postgres, String sql) {
        Unchecked.run(() -> {
            try (Connection connection = connect(postgres.url("holdfast"));
                    Statement statement = connection.createStatement()) {
                statement.execute(sql);
            }
        });
    }

    private static List<Map<String, Object>> rows(ResultSet results) throws SQLException {
        List<Map<String, Object>> rows = new ArrayList<>();
        while (results.next()) {
            Map<String, Object> row = new LinkedHashMap<>();
            for (int column = 1; column <= results.getMetaData().getColumnCount(); column++) {
                row.put(results.getMetaData().getColumnLabel(column), results.getObject(column));
            }
            rows.add(row);
        }
        return rows;
    }
}

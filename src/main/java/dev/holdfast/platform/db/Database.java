package dev.holdfast.platform.db;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.fromFuture;
import static dev.holdfast.platform.async.Unis.ignoringFailure;

import dev.holdfast.platform.async.Unis;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.pgclient.PgBuilder;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.sqlclient.ClientBuilder;
import io.vertx.sqlclient.Pool;
import io.vertx.sqlclient.PoolOptions;
import io.vertx.sqlclient.SqlClient;
import io.vertx.sqlclient.SqlConnection;
import io.vertx.sqlclient.Transaction;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Holdfast's own PostgreSQL database. */
@Singleton
public class Database extends Sql {
    /** With the other pools and the {@link FailoverWatch}, a node opens 20 connections, which is PgBouncer's default limit. */
    private static final int CONNECTIONS = 12;

    private static final int LOOKUP_CONNECTIONS = 2;
    private static final int BRIEF_CONNECTIONS = 4;
    private static final Duration BRIEF_DEADLINE = Duration.ofSeconds(3);
    private static final int MAX_WAITING = 4096;
    private static final Duration COMMIT_DEADLINE = Duration.ofSeconds(30);
    private static final int IDLE_SECONDS = 30;

    /** A frozen node must not hold a repository's row lock while other nodes wait for it. */
    private static final String IDLE_TRANSACTION_LIMIT = "SET idle_in_transaction_session_timeout = '5s';";

    /** PostgreSQL keeps a prepared statement's plan. A plan made while a table was small would go on scanning it as it grows. */
    private static final String PREFER_INDEXES = "SET enable_seqscan = off; SET jit = off;";

    /** PostgreSQL would plan a statement over a short array anew each time, which costs more than running it. */
    private static final String PLANNED_ONCE = "SET plan_cache_mode = force_generic_plan;";

    private static final String BRIEF_SETTINGS = PLANNED_ONCE + "SET lock_timeout = '500ms';";

    private final Pool pool;
    private final Sql lookups;
    private final Sql brief;

    @Inject
    Database(Vertx vertx, DatabaseConnections connections, ConnectionPrelude prelude) {
        this(
                pool(PgBuilder.pool().using(vertx), connections, prelude, "holdfast", CONNECTIONS, ""),
                pool(
                        PgBuilder.client().using(vertx),
                        connections,
                        prelude,
                        "lookups",
                        LOOKUP_CONNECTIONS,
                        PLANNED_ONCE),
                pool(PgBuilder.pool().using(vertx), connections, prelude, "brief", BRIEF_CONNECTIONS, BRIEF_SETTINGS));
    }

    private Database(Pool pool, Pool pipelined, Pool brief) {
        super(pool);
        this.pool = pool;
        this.lookups = new Sql(pipelined);
        this.brief = new Sql(brief, BRIEF_DEADLINE);
    }

    /**
     * For reads of a few rows by key, which must never wait for a lock. These reads are pipelined over a few connections. That spares both
     * ends a wake-up for each read, and keeps the reads from queueing behind transactions.
     */
    public Sql lookups() {
        return lookups;
    }

    /** For a single statement that must not queue behind transactions, and had better fail than wait for a lock. */
    public Sql brief() {
        return brief;
    }

    /**
     * Commits if {@code work} succeeds, and otherwise rolls back. The transaction runs to its end even if the subscriber cancels. If the
     * answer to COMMIT is lost, the failure is {@code timeout}, because the commit may have happened.
     */
    public <T> Uni<T> transaction(Function<Sql, Uni<T>> work) {
        Uni<T> whole = fromFuture(pool::getConnection)
                .onFailure()
                .transform(DatabaseFailures::ofStatement)
                .chain(connection -> transact(connection, work).eventually(() -> {
                    connection.close();
                }));
        return Unis.uncancellable(whole);
    }

    /** Runs queries that all see the database as it was at the first of them. */
    public <T> Uni<T> snapshot(Function<Sql, Uni<T>> queries) {
        return transaction(view -> view.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                .chain(() -> queries.apply(view)));
    }

    /** The time by PostgreSQL's clock, which all nodes share. */
    public Uni<Instant> now() {
        return one("SELECT clock_timestamp()", row -> row.getOffsetDateTime(0).toInstant());
    }

    /** Runs a query that is meant to read whole tables. Sequential scans are otherwise turned off. */
    public <T> Uni<T> scan(Function<Sql, Uni<T>> query) {
        return transaction(transaction ->
                transaction.execute("SET LOCAL enable_seqscan = on").chain(() -> query.apply(transaction)));
    }

    /** Uses the deprecated connection provider. Its replacement, the connect handler, can neither refuse a connection nor close one. */
    @SuppressWarnings("deprecation")
    private static Pool pool(
            ClientBuilder<? extends SqlClient> builder,
            DatabaseConnections connections,
            ConnectionPrelude prelude,
            String name,
            int size,
            String ownSettings) {
        PgConnectOptions options = connections.options();
        options.setMetricsName("postgresql|" + name);
        PoolOptions limits = new PoolOptions()
                .setMaxSize(size)
                .setIdleTimeout(IDLE_SECONDS)
                .setMaxWaitQueueSize(MAX_WAITING)
                .setConnectionTimeout(10);
        Pool pool = (Pool) builder.with(limits).connectingTo(options).build();
        String settings = IDLE_TRANSACTION_LIMIT + PREFER_INDEXES + ownSettings;
        pool.connectionProvider(context -> connections.open(context, options, settings + prelude.statements()));
        return pool;
    }

    /**
     * The first statements are sent without waiting for the answer to BEGIN. That is safe: BEGIN fails only if the connection does, and
     * then the statements fail too.
     */
    private static <T> Uni<T> transact(SqlConnection connection, Function<Sql, Uni<T>> work) {
        Future<Transaction> begun = connection.begin();
        return deferred(() -> work.apply(new Sql(connection)))
                .onFailure()
                .call(() -> ignoringFailure(end(begun, Transaction::rollback)))
                .call(() -> end(begun, Transaction::commit));
    }

    private static Uni<Void> end(Future<Transaction> begun, Function<Transaction, Future<Void>> ending) {
        return fromFuture(() -> begun.compose(ending).timeout(COMMIT_DEADLINE.toSeconds(), TimeUnit.SECONDS))
                .onFailure()
                .transform(DatabaseFailures::ofCommit);
    }
}

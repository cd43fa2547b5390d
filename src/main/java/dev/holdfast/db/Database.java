package dev.holdfast.db;

import dev.holdfast.config.Settings;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.pgclient.PgBuilder;
import io.vertx.pgclient.PgConnectOptions;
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
    private static final int CONNECTIONS = 16;
    private static final int LOOKUP_CONNECTIONS = 2;
    private static final int BRIEF_CONNECTIONS = 4;
    private static final Duration BRIEF_DEADLINE = Duration.ofSeconds(3);
    private static final int MAX_WAITING = 4096;
    private static final Duration COMMIT_DEADLINE = Duration.ofSeconds(30);

    /** The pool lets go of an unused connection first, so only one that owes an answer is closed for its silence. */
    private static final int UNUSED_SECONDS = 30;

    private static final int SILENCE_SECONDS = 40;

    private final Pool pool;
    private final Sql lookups;
    private final Sql brief;

    @Inject
    Database(Vertx vertx, Settings settings) {
        this(
                PgBuilder.pool()
                        .with(sized(CONNECTIONS))
                        .connectingTo(options(settings, "holdfast"))
                        .using(vertx)
                        .build(),
                PgBuilder.client()
                        .with(sized(LOOKUP_CONNECTIONS))
                        .connectingTo(plannedOnce(options(settings, "lookups")))
                        .using(vertx)
                        .build(),
                PgBuilder.pool()
                        .with(sized(BRIEF_CONNECTIONS))
                        .connectingTo(plannedOnce(options(settings, "brief")).addProperty("lock_timeout", "500ms"))
                        .using(vertx)
                        .build());
    }

    private Database(Pool pool, SqlClient pipelined, Pool brief) {
        super(pool);
        this.pool = pool;
        this.lookups = new Sql(pipelined);
        this.brief = new Sql(brief, BRIEF_DEADLINE);
    }

    /**
     * For reads of a few rows by key, and nothing that can wait for a lock: they are pipelined over a few connections,
     * which spares both ends a wake-up for each, and they never queue behind transactions.
     */
    public Sql lookups() {
        return lookups;
    }

    /** For a single statement that must not queue behind transactions, and had better fail than wait for a lock. */
    public Sql brief() {
        return brief;
    }

    /**
     * Commits if {@code work} succeeds, and else rolls back. It runs to its end even if the subscriber cancels. A
     * commit whose answer is lost fails as {@code timeout}, since it may have happened.
     */
    public <T> Uni<T> transaction(Function<Sql, Uni<T>> work) {
        Uni<T> whole = Futures.uni(pool::getConnection)
                .onFailure()
                .transform(DatabaseFailures::name)
                .chain(connection -> transact(connection, work).eventually(() -> {
                    connection.close();
                }));
        return Uni.createFrom().emitter(emitter -> whole.subscribe().with(emitter::complete, emitter::fail));
    }

    /** The time by PostgreSQL's clock, which all nodes share. */
    public Uni<Instant> now() {
        return one("SELECT clock_timestamp()", row -> row.getOffsetDateTime(0).toInstant());
    }

    /** For a query that is meant to read whole tables. */
    public <T> Uni<T> scan(Function<Sql, Uni<T>> query) {
        return transaction(transaction ->
                transaction.execute("SET LOCAL enable_seqscan = on").chain(() -> query.apply(transaction)));
    }

    private static PgConnectOptions options(Settings settings, String pool) {
        PgConnectOptions connect = PostgresUrl.parse(settings.databaseUrl())
                .setCachePreparedStatements(true)
                .setPreparedStatementCacheSqlLimit(8192)
                .addProperty("application_name", "holdfast " + settings.node().name())
                // A frozen node must not keep a repository's row lock from the others.
                .addProperty("idle_in_transaction_session_timeout", "5s")
                // A plan is kept. One made while a table was small would go on scanning it, for each key, as it grows.
                .addProperty("enable_seqscan", "off")
                .addProperty("jit", "off");
        connect.setTcpKeepAlive(true).setConnectTimeout(5000).setMetricsName("postgresql|" + pool);
        // A connection whose server vanished would otherwise hold its place in the pool for as long as TCP retries.
        connect.setIdleTimeout(SILENCE_SECONDS);
        return connect;
    }

    /** PostgreSQL would plan a statement over a short array anew each time, which costs more than running it. */
    private static PgConnectOptions plannedOnce(PgConnectOptions connect) {
        return connect.addProperty("plan_cache_mode", "force_generic_plan");
    }

    private static PoolOptions sized(int connections) {
        return new PoolOptions()
                .setMaxSize(connections)
                .setIdleTimeout(UNUSED_SECONDS)
                .setMaxWaitQueueSize(MAX_WAITING)
                .setConnectionTimeout(10);
    }

    /** The first statements follow BEGIN without waiting for its answer. It fails only with the connection, and they with it. */
    private static <T> Uni<T> transact(SqlConnection connection, Function<Sql, Uni<T>> work) {
        Future<Transaction> begun = connection.begin();
        return Uni.createFrom()
                .deferred(() -> work.apply(new Sql(connection)))
                .onFailure()
                .call(() -> end(begun, Transaction::rollback).onFailure().recoverWithNull())
                .call(() -> end(begun, Transaction::commit));
    }

    private static Uni<Void> end(Future<Transaction> begun, Function<Transaction, Future<Void>> ending) {
        return Futures.uni(() -> begun.compose(ending).timeout(COMMIT_DEADLINE.toSeconds(), TimeUnit.SECONDS))
                .onFailure()
                .transform(DatabaseFailures::nameOfCommit);
    }
}

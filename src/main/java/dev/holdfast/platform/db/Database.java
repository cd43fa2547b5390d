package dev.holdfast.platform.db;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.fromFuture;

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
    /** With the other pools and the {@link FailoverWatch}, a node opens 20, which is what PgBouncer allows by default. */
    private static final int CONNECTIONS = 12;

    private static final int LOOKUP_CONNECTIONS = 2;
    private static final int BRIEF_CONNECTIONS = 4;
    private static final Duration BRIEF_DEADLINE = Duration.ofSeconds(3);
    private static final int MAX_WAITING = 4096;
    private static final Duration COMMIT_DEADLINE = Duration.ofSeconds(30);
    private static final int UNUSED_SECONDS = 30;

    /** A frozen node must not keep a repository's row lock from the others. */
    private static final String BOUNDED_IDLING = "SET idle_in_transaction_session_timeout = '5s';";

    /** A plan is kept. One made while a table was small would go on scanning it, for each key, as it grows. */
    private static final String BY_INDEX = "SET enable_seqscan = off; SET jit = off;";

    /** PostgreSQL would plan a statement over a short array anew each time, which costs more than running it. */
    private static final String PLANNED_ONCE = "SET plan_cache_mode = force_generic_plan;";

    /**
     * A snapshot of PostgreSQL's machine may resume with its old time, but not with its connections. So each new one brings this
     * node's time, and IDs skip before it draws any. The skip survives the rollback, which spares it the wait for a standby.
     */
    private static final String TELL_TIME = """
            BEGIN; COMMIT; BEGIN;
            DO $$ BEGIN
              IF to_regproc('skip_id_pause') IS NOT NULL AND current_setting('transaction_read_only') = 'off' THEN
                PERFORM skip_id_pause(%1$s) WHERE id_pause('id_node_clock', %1$s) IS NOT NULL;
              END IF;
            END $$;
            ROLLBACK;""";

    private final Pool pool;
    private final Sql lookups;
    private final Sql brief;

    @Inject
    Database(Vertx vertx, DatabaseConnections connections) {
        this(
                pool(PgBuilder.pool().using(vertx), connections, "holdfast", CONNECTIONS, ""),
                pool(PgBuilder.client().using(vertx), connections, "lookups", LOOKUP_CONNECTIONS, PLANNED_ONCE),
                pool(
                        PgBuilder.pool().using(vertx),
                        connections,
                        "brief",
                        BRIEF_CONNECTIONS,
                        PLANNED_ONCE + "SET lock_timeout = '500ms';"));
    }

    private Database(Pool pool, Pool pipelined, Pool brief) {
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
        Uni<T> whole = fromFuture(pool::getConnection)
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

    /** The connect handler, which is meant to replace the provider, can neither refuse a connection nor close one. */
    @SuppressWarnings("deprecation")
    private static Pool pool(
            ClientBuilder<? extends SqlClient> builder,
            DatabaseConnections connections,
            String name,
            int size,
            String ownSettings) {
        PgConnectOptions options = connections.options();
        options.setMetricsName("postgresql|" + name);
        Pool pool = (Pool) builder.with(sized(size)).connectingTo(options).build();
        pool.connectionProvider(context -> connections.open(
                context,
                options,
                BOUNDED_IDLING + BY_INDEX + ownSettings + TELL_TIME.formatted(System.currentTimeMillis())));
        return pool;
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
        return deferred(() -> work.apply(new Sql(connection)))
                .onFailure()
                .call(() -> end(begun, Transaction::rollback).onFailure().recoverWithNull())
                .call(() -> end(begun, Transaction::commit));
    }

    private static Uni<Void> end(Future<Transaction> begun, Function<Transaction, Future<Void>> ending) {
        return fromFuture(() -> begun.compose(ending).timeout(COMMIT_DEADLINE.toSeconds(), TimeUnit.SECONDS))
                .onFailure()
                .transform(DatabaseFailures::nameOfCommit);
    }
}

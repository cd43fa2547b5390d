package dev.holdfast.db;

import dev.holdfast.config.Settings;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.pgclient.PgBuilder;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.sqlclient.Pool;
import io.vertx.sqlclient.PoolOptions;
import io.vertx.sqlclient.SqlConnection;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.function.Function;
import java.util.function.Supplier;

/** Holdfast's own PostgreSQL database. */
@Singleton
public class Database extends Sql {
    private static final int CONNECTIONS = 16;
    private static final int MAX_WAITING = 4096;
    private static final Duration COMMIT_DEADLINE = Duration.ofSeconds(30);

    /** The pool lets go of an unused connection first, so only one that owes an answer is closed for its silence. */
    private static final int UNUSED_SECONDS = 30;

    private static final int SILENCE_SECONDS = 40;

    private final Pool pool;

    @Inject
    Database(Vertx vertx, Settings settings) {
        this(pool(vertx, settings));
    }

    private Database(Pool pool) {
        super(pool);
        this.pool = pool;
    }

    private static Pool pool(Vertx vertx, Settings settings) {
        PgConnectOptions connect = PostgresUrl.parse(settings.databaseUrl())
                .setCachePreparedStatements(true)
                .setPreparedStatementCacheSqlLimit(8192)
                .addProperty("application_name", "holdfast " + settings.node().name())
                // A frozen node must not keep a repository's row lock from the others.
                .addProperty("idle_in_transaction_session_timeout", "5s");
        connect.setTcpKeepAlive(true).setConnectTimeout(5000).setMetricsName("postgresql|holdfast");
        // A connection whose server vanished would otherwise hold its place in the pool for as long as TCP retries.
        connect.setIdleTimeout(SILENCE_SECONDS);
        return PgBuilder.pool()
                .with(new PoolOptions()
                        .setMaxSize(CONNECTIONS)
                        .setIdleTimeout(UNUSED_SECONDS)
                        .setMaxWaitQueueSize(MAX_WAITING)
                        .setConnectionTimeout(10))
                .connectingTo(connect)
                .using(vertx)
                .build();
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

    private static <T> Uni<T> transact(SqlConnection connection, Function<Sql, Uni<T>> work) {
        return Futures.uni(connection::begin)
                .ifNoItem()
                .after(COMMIT_DEADLINE)
                .fail()
                .onFailure()
                .transform(DatabaseFailures::name)
                .chain(transaction -> Uni.createFrom()
                        .deferred(() -> work.apply(new Sql(connection)))
                        .onFailure()
                        .call(() -> end(transaction::rollback).onFailure().recoverWithNull())
                        .call(() -> end(transaction::commit)));
    }

    private static Uni<Void> end(Supplier<io.vertx.core.Future<Void>> ending) {
        return Futures.uni(ending)
                .ifNoItem()
                .after(COMMIT_DEADLINE)
                .fail()
                .onFailure()
                .transform(DatabaseFailures::nameOfCommit);
    }
}

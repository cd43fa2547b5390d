package dev.holdfast.platform.db;

import static dev.holdfast.platform.async.Unis.fromFuture;

import dev.holdfast.model.RepositoryId;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Pool;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.RowSet;
import io.vertx.sqlclient.SqlClient;
import io.vertx.sqlclient.Tuple;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A runner of SQL statements, either each by itself or all within one transaction. Repository IDs, instants and arrays can be bound as they
 * are.
 *
 * <p>A statement must name its result columns, and never use {@code *}. Statements stay prepared, and PostgreSQL fails a prepared statement
 * whose {@code *} has come to mean more columns, as when a newer node has migrated the schema.
 */
public class Sql {
    private static final Duration DEADLINE = Duration.ofSeconds(30);
    private static final Pattern WRITING =
            Pattern.compile("\\b(INSERT|(?<!FOR |KEY )UPDATE|DELETE|MERGE|TRUNCATE|setval)\\b");

    private final SqlClient client;
    private final Duration deadline;

    Sql(SqlClient client) {
        this(client, DEADLINE);
    }

    Sql(SqlClient client, Duration deadline) {
        this.client = client;
        this.deadline = deadline;
    }

    /** Gives the number of rows changed. */
    public Uni<Integer> update(String sql, @Nullable Object... arguments) {
        return run(sql, arguments).map(RowSet::rowCount);
    }

    public Uni<Void> execute(String sql, @Nullable Object... arguments) {
        return run(sql, arguments).replaceWithVoid();
    }

    public <T> Uni<List<T>> list(String sql, Function<Row, T> mapper, @Nullable Object... arguments) {
        return run(sql, arguments).map(rows -> {
            List<T> items = new ArrayList<>(rows.size());
            rows.forEach(row -> items.add(mapper.apply(row)));
            return items;
        });
    }

    public <T> Uni<Optional<T>> first(String sql, Function<Row, T> mapper, @Nullable Object... arguments) {
        return list(sql, mapper, arguments).map(items -> items.stream().findFirst());
    }

    /** For a statement that always gives a row. */
    public <T> Uni<T> one(String sql, Function<Row, T> mapper, @Nullable Object... arguments) {
        return first(sql, mapper, arguments).map(Optional::orElseThrow);
    }

    /** One column of {@code items}, to bind as a {@code text[]}. */
    public static <T> String[] texts(Collection<T> items, Function<? super T, ? extends @Nullable Object> column) {
        return items.stream()
                .map(item -> Objects.toString(column.apply(item), null))
                .toArray(String[]::new);
    }

    public static @Nullable Instant instant(Row row, String column) {
        OffsetDateTime time = row.getOffsetDateTime(column);
        return time == null ? null : time.toInstant();
    }

    /** To bind as a {@code float8}, and multiply by {@code interval '1 second'}. */
    public static double seconds(Duration duration) {
        return duration.toMillis() / 1000.0;
    }

    private Uni<RowSet<Row>> run(String sql, @Nullable Object[] arguments) {
        Tuple tuple = Tuple.tuple();
        for (Object argument : arguments) {
            tuple.addValue(bindable(argument));
        }
        Uni<RowSet<Row>> rows = fromFuture(
                () -> client.preparedQuery(sql).execute(tuple).timeout(deadline.toSeconds(), TimeUnit.SECONDS));
        return rows.onFailure().transform(failure -> translate(sql, failure));
    }

    private static @Nullable Object bindable(@Nullable Object argument) {
        if (argument instanceof RepositoryId id) {
            return id.value();
        }
        return argument instanceof Instant instant ? instant.atOffset(ZoneOffset.UTC) : argument;
    }

    /** Statements on a pool commit themselves. A single connection is only ever used for a transaction. */
    private Throwable translate(String sql, Throwable failure) {
        boolean autocommitWrite = client instanceof Pool && WRITING.matcher(sql).find();
        return autocommitWrite ? DatabaseFailures.ofAutocommitWrite(failure) : DatabaseFailures.ofStatement(failure);
    }
}

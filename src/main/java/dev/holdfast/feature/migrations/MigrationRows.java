package dev.holdfast.feature.migrations;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.feature.migrations.postgres.Hold;
import dev.holdfast.feature.migrations.rules.Arguments;
import dev.holdfast.feature.migrations.rules.Kind;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Input;
import io.vertx.core.json.JsonObject;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns rows of {@code migrations} into records, and records into what its columns hold. */
@Singleton
class MigrationRows {
    /** Named one by one, because a prepared {@code SELECT *} fails once a newer version has added a column. */
    static final String COLUMNS = """
            id, database, schema_name, table_name, kind, arguments, tuning, state, steps, guarded, tightening, passes,
            bound, cut_through, rows_total, rows_done, rows_changed, rows_unmatched, rows_per_second, hold, warnings,
            last_error, last_error_at, attempts, failures, claim, created_at,
            CASE WHEN claimed_until > now() THEN node END AS working_node""";

    private final ObjectMapper mapper;

    MigrationRows(ObjectMapper mapper) {
        this.mapper = mapper;
    }

    Migration read(Row row) {
        return new Migration(
                row.getLong("id"),
                new Migration.Subject(
                        row.getString("database"),
                        row.getString("schema_name"),
                        row.getString("table_name"),
                        label(row, "kind", Kind.class),
                        mapper.convertValue(row.getJsonObject("arguments").getMap(), Arguments.class)),
                mapper.convertValue(row.getJsonObject("tuning").getMap(), Tuning.class),
                lifecycle(row),
                key(row, "bound"),
                key(row, "cut_through"),
                new Progress(
                        row.getLong("rows_total"),
                        row.getLong("rows_done"),
                        row.getLong("rows_changed"),
                        row.getLong("rows_unmatched"),
                        row.getDouble("rows_per_second")),
                trouble(row),
                row.getString("working_node"),
                requireNonNull(Sql.instant(row, "created_at")));
    }

    /** To bind as {@code $1::text::jsonb}. */
    @Nullable
    String json(@Nullable Object value) {
        return value == null ? null : mapper.valueToTree(value).toString();
    }

    static @Nullable List<String> key(Row row, String column) {
        String[] parts = row.getArrayOfStrings(column);
        return parts == null ? null : List.of(parts);
    }

    static String @Nullable [] bind(@Nullable List<String> key) {
        return key == null ? null : key.toArray(String[]::new);
    }

    private static Lifecycle lifecycle(Row row) {
        return new Lifecycle(
                label(row, "state", State.class),
                Stream.of(row.getArrayOfStrings("steps"))
                        .map(step -> Input.constant("steps", step, Step.class))
                        .toList(),
                row.getBoolean("guarded"),
                label(row, "tightening", Tightening.class),
                row.getInteger("passes"));
    }

    private Migration.Trouble trouble(Row row) {
        JsonObject hold = row.getJsonObject("hold");
        return new Migration.Trouble(
                hold == null ? null : hold(hold),
                row.getJsonArray("warnings").stream()
                        .map(warning -> hold((JsonObject) warning))
                        .toList(),
                row.getString("last_error"),
                Sql.instant(row, "last_error_at"),
                row.getInteger("attempts"),
                row.getInteger("failures"));
    }

    private Hold hold(JsonObject json) {
        return mapper.convertValue(json.getMap(), Hold.class);
    }

    private static <E extends Enum<E>> E label(Row row, String column, Class<E> type) {
        return Input.constant(column, row.getString(column), type);
    }
}

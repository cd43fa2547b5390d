package dev.holdfast.feature.migrations.state;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.feature.migrations.postgres.HoldReason;
import dev.holdfast.feature.migrations.postgres.TargetHealth.HealthReport;
import dev.holdfast.feature.migrations.rules.MigrationKind;
import dev.holdfast.feature.migrations.rules.RuleArguments;
import dev.holdfast.feature.migrations.state.Migration.Definition;
import dev.holdfast.feature.migrations.state.Migration.Obstacles;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Input;
import io.vertx.core.json.JsonObject;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Converts between the rows of the table {@code migrations} and their records. */
@Singleton
class MigrationRowMapper {
    /**
     * The columns are named one by one, because a prepared {@code SELECT *} fails once a newer version has added a
     * column.
     */
    static final String COLUMNS = """
            id, database, schema_name, table_name, kind, arguments, tuning, state, steps, guarded, tightening, passes,
            bound, cut_through, rows_total, rows_done, rows_changed, rows_unmatched, rows_per_second, hold, warnings,
            last_error, last_error_at, attempts, failures, claim, created_at,
            CASE WHEN claimed_until > now() THEN node END AS working_node""";

    private final ObjectMapper mapper;

    MigrationRowMapper(ObjectMapper mapper) {
        this.mapper = mapper;
    }

    Migration read(Row row) {
        return new Migration(
                row.getLong("id"),
                new Definition(
                        row.getString("database"),
                        row.getString("schema_name"),
                        row.getString("table_name"),
                        label(row, "kind", MigrationKind.class),
                        parse(row.getJsonObject("arguments"), RuleArguments.class)),
                parse(row.getJsonObject("tuning"), PaceSettings.class),
                lifecycle(row),
                key(row, "bound"),
                key(row, "cut_through"),
                new BatchProgress(
                        row.getLong("rows_total"),
                        row.getLong("rows_done"),
                        row.getLong("rows_changed"),
                        row.getLong("rows_unmatched"),
                        row.getDouble("rows_per_second")),
                obstacles(row),
                row.getString("working_node"),
                requireNonNull(Sql.instant(row, "created_at")));
    }

    /** The value as JSON text, to be bound as {@code $1::text::jsonb}. */
    @Nullable
    String json(@Nullable Object value) {
        return value == null ? null : mapper.valueToTree(value).toString();
    }

    static @Nullable List<String> key(Row row, String column) {
        String[] parts = row.getArrayOfStrings(column);
        return parts == null ? null : List.of(parts);
    }

    /** The key as a value to bind. The type is {@code Object} so that a varargs call does not spread the array. */
    static @Nullable Object bindKey(@Nullable List<String> key) {
        return key == null ? null : key.toArray(String[]::new);
    }

    private static MigrationLifecycle lifecycle(Row row) {
        return new MigrationLifecycle(
                label(row, "state", MigrationState.class),
                Stream.of(row.getArrayOfStrings("steps"))
                        .map(step -> Input.constant("steps", step, MigrationStep.class))
                        .toList(),
                row.getBoolean("guarded"),
                label(row, "tightening", ConstraintState.class),
                row.getInteger("passes"));
    }

    private Obstacles obstacles(Row row) {
        JsonObject hold = row.getJsonObject("hold");
        List<HoldReason> warnings = row.getJsonArray("warnings").stream()
                .map(warning -> parse((JsonObject) warning, HoldReason.class))
                .toList();
        return new Obstacles(
                new HealthReport(hold == null ? null : parse(hold, HoldReason.class), warnings),
                row.getString("last_error"),
                Sql.instant(row, "last_error_at"),
                row.getInteger("attempts"),
                row.getInteger("failures"));
    }

    private <T> T parse(JsonObject json, Class<T> type) {
        return mapper.convertValue(json.getMap(), type);
    }

    private static <E extends Enum<E>> E label(Row row, String column, Class<E> type) {
        return Input.constant(column, row.getString(column), type);
    }
}

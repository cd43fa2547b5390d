package dev.holdfast.store.refs;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Looks refs up by name, as they stand now or as they stood at an earlier time. */
@Singleton
public class RefLookup {
    /** The name that stands for the default branch. */
    public static final String HEAD = "HEAD";

    private static final String PRESENT_VALUE = """
            CASE WHEN starts_with(ref.name, 'refs/keep-around/')
                 THEN (SELECT sha FROM pins WHERE repository_id = $1 AND sha = substr(ref.name, 18) AND state IN ('kept', 'released'))
                 ELSE (SELECT sha FROM refs WHERE repository_id = $1 AND name = ref.name) END""";

    private static final String NAMED_REFS = """
            FROM repositories, unnest($2::text[]) AS given (name),
                 LATERAL (SELECT CASE WHEN given.name = 'HEAD' THEN 'refs/heads/' || default_branch ELSE given.name END AS name) ref""";

    private static final String NOW =
            "SELECT given.name, %s AS sha %s WHERE id = $1".formatted(PRESENT_VALUE, NAMED_REFS);

    /**
     * A ref's value at a time is the old value of its first change after that time, or else its present value. The log tells nothing of
     * the time before the repository was made or adopted, before its oldest entries were trimmed, or before a copy was accepted.
     */
    private static final String THEN = """
            SELECT given.name, CASE WHEN change.generation IS NULL THEN %s ELSE change.old_sha END AS sha,
                   greatest(created_at, log_floor_at,
                            (SELECT at FROM ref_log WHERE repository_id = $1 AND generation = log_floor ORDER BY step DESC LIMIT 1),
                            CASE WHEN given.name = 'HEAD' THEN default_branch_since END) AS known_since
            %s
                 LEFT JOIN LATERAL (SELECT generation, old_sha FROM ref_log WHERE repository_id = $1 AND name = ref.name AND at > $3
                                    ORDER BY generation, step LIMIT 1) change ON true
            WHERE id = $1""".formatted(PRESENT_VALUE, NAMED_REFS);

    private final Database database;

    RefLookup(Database database) {
        this.database = database;
    }

    /**
     * The values of those refs that exist. The names are full names, or {@link #HEAD}.
     *
     * @param at null for now. A time that the ref log does not reach fails with {@code invalid_state}
     */
    public Uni<Map<String, Sha>> values(RepositoryId id, List<String> names, @Nullable Instant at) {
        Object array = names.toArray(String[]::new);
        Uni<List<Row>> rows = at == null
                ? database.lookups().list(NOW, row -> row, id, array)
                : database.list(THEN, row -> requireKnown(row, at), id, array, at);
        return rows.map(all -> all.stream()
                .filter(row -> row.getString("sha") != null)
                .collect(Collectors.toMap(
                        row -> row.getString("name"), row -> new Sha(row.getString("sha")), (one, same) -> one)));
    }

    private static Row requireKnown(Row row, Instant at) {
        Instant since = row.getOffsetDateTime("known_since").toInstant();
        if (at.isBefore(since)) {
            String what = row.getString("name").equals(HEAD) ? "HEAD" : "the repository's refs";
            throw ErrorCode.INVALID_STATE
                    .because("The record of " + what + " begins at " + since
                            + ". Ask for a later time, or name the commit by its SHA.")
                    .with("field", "at");
        }
        return row;
    }
}

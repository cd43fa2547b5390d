package dev.holdfast.store.refs;

import static dev.holdfast.platform.async.Unis.failIf;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Repository;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Looks refs up by name and lists them, as they stand now or as they stood at an earlier time. */
@Singleton
public class RefLookup {
    /** The name that stands for the default branch. */
    public static final String HEAD = "HEAD";

    private static final String ALL_REFS = "the repository's refs";

    private static final String PRESENT_VALUE = """
            CASE WHEN starts_with(ref.name, 'refs/keep-around/')
                 THEN (SELECT sha FROM pins WHERE repository_id = $1 AND sha = substr(ref.name, 18) AND state IN ('kept', 'released'))
                 ELSE (SELECT sha FROM refs WHERE repository_id = $1 AND name = ref.name) END""";

    private static final String NAMED_REFS = """
            FROM repositories, unnest($2::text[]) AS given (name),
                 LATERAL (SELECT CASE WHEN given.name = 'HEAD' THEN 'refs/heads/' || default_branch ELSE given.name END AS name) ref""";

    private static final String NOW =
            "SELECT given.name, %s AS sha %s WHERE id = $1".formatted(PRESENT_VALUE, NAMED_REFS);

    /** The log tells nothing of the time before the repository was made or adopted, its oldest entries trimmed, or a copy accepted. */
    private static final String LOG_START = """
            greatest(created_at, log_floor_at,
                     (SELECT at FROM ref_log WHERE repository_id = $1 AND generation = log_floor ORDER BY step DESC LIMIT 1))""";

    /** A ref's value at a time is the old value of its first change after that time, or else its present value. */
    private static final String PAST_VALUE =
            "CASE WHEN change.generation IS NULL THEN %s ELSE change.old_sha END".formatted(PRESENT_VALUE);

    private static final String NEXT_CHANGE = """
            LEFT JOIN LATERAL (SELECT generation, old_sha FROM ref_log WHERE repository_id = $1 AND name = ref.name AND at > $3
                               ORDER BY generation, step LIMIT 1) change ON true""";

    private static final String THEN = """
            SELECT given.name, %s AS sha, greatest(%s, CASE WHEN given.name = 'HEAD' THEN default_branch_since END) AS known_since
            %s
            %s
            WHERE id = $1""".formatted(PAST_VALUE, LOG_START, NAMED_REFS, NEXT_CHANGE);

    private static final String NEXT_NAME = """
            (SELECT name FROM %s
             WHERE repository_id = $1 AND name >= $2 AND name < $2 || chr(1114111) || chr(1114111) AND name > listed.name
             ORDER BY name LIMIT 1)""";

    /**
     * Steps from name to name through the refs and the log, which also has the refs that were deleted since. It stops when it has found
     * enough refs, so it never reads the names beyond the page. Its first row is no ref, and is there even if nothing is found.
     */
    private static final String LIST_THEN = """
            WITH RECURSIVE listed (name, sha, found) AS (
                SELECT $4::text COLLATE "C", NULL::text COLLATE "C", 0
                UNION ALL
                SELECT ref.name, past.sha, found + (past.sha IS NOT NULL)::int
                FROM listed, LATERAL (SELECT least(%s, %s) AS name OFFSET 0) ref %s, LATERAL (SELECT %s AS sha OFFSET 0) past
                WHERE found < $5 AND ref.name IS NOT NULL)
            SELECT name, sha, (SELECT %s FROM repositories WHERE id = $1) AS known_since
            FROM listed WHERE (sha IS NOT NULL OR name = $4) AND EXISTS (SELECT FROM repositories WHERE id = $1) ORDER BY name""".formatted(
                    NEXT_NAME.formatted("refs"), NEXT_NAME.formatted("ref_log"), NEXT_CHANGE, PAST_VALUE, LOG_START);

    private final Database database;
    private final RefsTable refs;

    RefLookup(Database database, RefsTable refs) {
        this.database = database;
        this.refs = refs;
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

    /** As {@link RefsTable#list}, at a time that is given as for {@link #values}. The prefix must not cover keep-around refs. */
    public Uni<List<RefsTable.Ref>> list(
            RepositoryId id, String prefix, String afterName, int limit, @Nullable Instant at) {
        if (at == null) {
            return refs.list(database, id, prefix, afterName, limit);
        }
        return database.list(LIST_THEN, row -> requireKnown(row, at), id, prefix, at, afterName, limit)
                .map(rows -> rows.stream()
                        .filter(row -> row.getString("sha") != null)
                        .map(RefsTable::ref)
                        .toList());
    }

    /** Fails with {@code invalid_state} unless the log has every change after this time. Ask after reading it, as it may be trimmed. */
    public Uni<Void> requireRecorded(RepositoryId id, String field, Instant time) {
        return database.first(
                        "SELECT %s FROM repositories WHERE id = $1".formatted(LOG_START),
                        row -> row.getOffsetDateTime(0).toInstant(),
                        id)
                .map(found -> found.orElseThrow(() -> Repository.notFound(id)))
                .chain(since ->
                        failIf(time.isBefore(since), () -> unrecorded(field, ALL_REFS, since, "Give a later time.")));
    }

    private static Row requireKnown(Row row, Instant at) {
        Instant since = row.getOffsetDateTime("known_since").toInstant();
        if (at.isBefore(since)) {
            String what = row.getString("name").equals(HEAD) ? HEAD : ALL_REFS;
            throw unrecorded("at", what, since, "Ask for a later time, or name the commit by its SHA.");
        }
        return row;
    }

    private static Problem unrecorded(String field, String what, Instant since, String remedy) {
        return ErrorCode.INVALID_STATE
                .because("The record of " + what + " begins at " + since + ". " + remedy)
                .with("field", field);
    }
}

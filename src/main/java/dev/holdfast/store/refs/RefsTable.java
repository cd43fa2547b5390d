package dev.holdfast.store.refs;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;

/** The {@code refs} table. It holds every ref except the keep-around refs, which are stored as pins. */
@Singleton
public class RefsTable {
    public record Ref(RefName name, Sha sha) {}

    /** Lists refs in the byte order of their names. The upper bound turns the prefix into a range of the index. */
    public Uni<List<Ref>> list(Sql sql, RepositoryId id, String prefix, String afterName, int limit) {
        return sql.list("""
                SELECT name, sha FROM refs
                WHERE repository_id = $1 AND name >= $2 AND name < $2 || chr(1114111) || chr(1114111) AND name > $3
                ORDER BY name LIMIT $4""", RefsTable::ref, id, prefix, afterName, limit);
    }

    /**
     * Reads the refs that decide whether these changes can be made: the refs that they name, and the refs that a new ref would clash
     * with, as {@code a} clashes with {@code a/b}. Below each new name, it is enough to read one ref more than the changes delete.
     */
    public Uni<List<Ref>> relevantTo(Sql transaction, RepositoryId id, List<RefChange> changes) {
        Set<String> exact = new HashSet<>();
        List<String> created = new ArrayList<>();
        for (RefChange change : changes) {
            String name = change.name().value();
            exact.add(name);
            if (change.oldSha() == null) {
                created.add(name);
                exact.addAll(ancestors(name));
            }
        }
        long deletions =
                changes.stream().filter(change -> change.newSha() == null).count();
        return transaction.list(
                """
                SELECT found.name, sha FROM unnest($2::text[]) AS named (name),
                     LATERAL (SELECT name, sha FROM refs WHERE repository_id = $1 AND name = named.name LIMIT 1) found
                UNION ALL
                SELECT below.name, sha FROM unnest($3::text[]) AS created (name),
                     LATERAL (SELECT name, sha FROM refs
                              WHERE repository_id = $1 AND name > created.name || '/' AND name < created.name || '0' LIMIT $4) below""", RefsTable::ref, id, exact.toArray(String[]::new), created.toArray(String[]::new), deletions + 1);
    }

    /** Gives each ref its value. An empty value deletes the ref. */
    public Uni<Void> set(Sql transaction, RepositoryId id, Map<RefName, Optional<Sha>> values) {
        return transaction.execute(
                """
                WITH value AS (SELECT * FROM unnest($2::text[], $3::text[]) AS value (name, sha)),
                     deleted AS (DELETE FROM refs WHERE repository_id = $1 AND name = ANY(ARRAY(SELECT name FROM value WHERE sha IS NULL)))
                INSERT INTO refs (repository_id, name, sha) SELECT $1, name, sha FROM value WHERE sha IS NOT NULL
                ON CONFLICT (repository_id, name) DO UPDATE SET sha = excluded.sha""",
                id,
                Sql.texts(values.entrySet(), Map.Entry::getKey),
                Sql.texts(values.entrySet(), value -> value.getValue().orElse(null)));
    }

    /** One of the existing names that keeps a ref from being created. A client stores refs as files, so {@code a} rules out {@code a/b}. */
    public static Optional<String> clashingName(NavigableSet<String> existing, String name) {
        String directory = name + "/";
        Optional<String> above =
                ancestors(name).stream().filter(existing::contains).findFirst();
        return above.or(
                () -> Optional.ofNullable(existing.ceiling(directory)).filter(ref -> ref.startsWith(directory)));
    }

    /** For {@code refs/heads/a/b}: {@code refs/heads/a}, {@code refs/heads} and {@code refs}. */
    public static List<String> ancestors(String name) {
        List<String> ancestors = new ArrayList<>();
        for (int slash = name.lastIndexOf('/'); slash > 0; slash = name.lastIndexOf('/', slash - 1)) {
            ancestors.add(name.substring(0, slash));
        }
        return ancestors;
    }

    static Ref ref(Row row) {
        return new Ref(new RefName(row.getString("name")), new Sha(row.getString("sha")));
    }
}

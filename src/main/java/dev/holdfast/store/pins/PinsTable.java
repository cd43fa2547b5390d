package dev.holdfast.store.pins;

import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Changes to the {@code pins} and {@code pin_owners} tables. The caller holds the repository's row lock for each.
 *
 * <p>An owner's row is <em>promised</em> once the owner was told that the pin is pending, so a commit that turns out to be missing must
 * show as a missing pin. A row is <em>bound</em> if it belongs to a note. Only {@link #removeBoundOwner} ends or changes a bound row.
 */
@Singleton
public class PinsTable {
    /** The kind of job that writes a repository's pending pins and removes the refs of its released ones. */
    public static final String JOB = "keep_around";

    private final JobQueue jobs;

    PinsTable(JobQueue jobs) {
        this.jobs = jobs;
    }

    public static JobKey job(RepositoryId id) {
        return new JobKey(JOB, id, null);
    }

    /** Stores intents, and returns their pins. An owner who asks again replaces its source and expiry, unless its row is bound. */
    public Uni<List<Pin>> storeIntents(Sql transaction, RepositoryId id, List<PinIntent> intents) {
        return storeIntents(transaction, id, intents, false, false);
    }

    /** As {@link #storeIntents}, for owners who will not hear how the pin's write ends. */
    public Uni<List<Pin>> storePromisedIntents(Sql transaction, RepositoryId id, List<PinIntent> intents) {
        return storeIntents(transaction, id, intents, true, false);
    }

    /** Stores the intents of notes, as promised and bound. */
    public Uni<List<Pin>> storeBoundIntents(Sql transaction, RepositoryId id, List<PinIntent> intents) {
        return storeIntents(transaction, id, intents, true, true);
    }

    private Uni<List<Pin>> storeIntents(
            Sql transaction, RepositoryId id, List<PinIntent> intents, boolean promised, boolean bound) {
        List<Map.Entry<Sha, PinIntent>> pairs = intents.stream()
                .flatMap(intent -> intent.shas().stream().map(sha -> Map.entry(sha, intent)))
                .toList();
        return transaction.list(
                """
                WITH wanted AS (SELECT * FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::text[])
                                WITH ORDINALITY AS wanted (sha, owner, source, expires_at, from_id, place)),
                     owners AS (INSERT INTO pin_owners AS held (repository_id, sha, owner, source, expires_at, promised, bound)
                                SELECT DISTINCT ON (sha, owner) $1::bigint, sha, owner, source, expires_at::timestamptz, $7::boolean, $8::boolean
                                FROM wanted ORDER BY sha, owner, place DESC
                                ON CONFLICT (repository_id, sha, owner) DO UPDATE
                                SET source = excluded.source, expires_at = excluded.expires_at, promised = held.promised OR $7, bound = $8
                                WHERE NOT held.bound)
                INSERT INTO pins AS pin (repository_id, sha, state, forks)
                SELECT $1, sha, 'pending', array_remove(array_agg(DISTINCT from_id::bigint), NULL) FROM wanted GROUP BY sha
                ON CONFLICT (repository_id, sha) DO UPDATE
                SET state = CASE pin.state WHEN 'released' THEN 'kept' WHEN 'missing' THEN 'pending' ELSE pin.state END,
                    since = CASE pin.state WHEN 'missing' THEN clock_timestamp() ELSE pin.since END,
                    forks = CASE WHEN pin.state IN ('pending', 'missing')
                                 THEN ARRAY(SELECT DISTINCT unnest(pin.forks || excluded.forks)) ELSE pin.forks END
                RETURNING sha, state, forks, since""",
                Pin::from,
                id,
                Sql.texts(pairs, Map.Entry::getKey),
                Sql.texts(pairs, pair -> pair.getValue().ownership().owner()),
                Sql.texts(pairs, pair -> pair.getValue().ownership().source()),
                Sql.texts(pairs, pair -> pair.getValue().ownership().expiresAt()),
                Sql.texts(pairs, pair -> pair.getValue().from()),
                promised,
                bound);
    }

    /** Removes an owner from one pin, or with null from up to {@code limit} pins. Returns the SHAs, for {@link #dropOwnerless}. */
    public Uni<List<Sha>> removeOwner(Sql transaction, RepositoryId id, String owner, @Nullable Sha sha, int limit) {
        return transaction.list("""
                DELETE FROM pin_owners WHERE repository_id = $1 AND owner = $2 AND sha = ANY(ARRAY(
                  SELECT sha FROM pin_owners WHERE repository_id = $1 AND owner = $2 AND sha BETWEEN $3 AND $4 AND NOT bound LIMIT $5))
                RETURNING sha""", PinsTable::sha, id, owner, lowest(sha), highest(sha), limit);
    }

    /** Whether any of the rows that {@link #removeOwner} would be asked to remove is bound. */
    public Uni<Boolean> anyBound(Sql sql, RepositoryId id, String owner, @Nullable Sha sha) {
        String query =
                "SELECT EXISTS (SELECT FROM pin_owners WHERE repository_id = $1 AND owner = $2 AND sha BETWEEN $3 AND $4 AND bound)";
        return sql.one(query, row -> row.getBoolean(0), id, owner, lowest(sha), highest(sha));
    }

    /** Removes a note that is being deleted from all its pins. Returns the SHAs, for {@link #dropOwnerless}. */
    public Uni<List<Sha>> removeBoundOwner(Sql transaction, RepositoryId id, String owner) {
        String statement = "DELETE FROM pin_owners WHERE repository_id = $1 AND owner = $2 AND bound RETURNING sha";
        return transaction.list(statement, PinsTable::sha, id, owner);
    }

    /** Removes the bound owners whose notes no longer exist. Returns the SHAs, for {@link #dropOwnerless}. */
    public Uni<List<Sha>> removeOwnersWithoutNote(Sql transaction, RepositoryId id) {
        return transaction.list("""
                DELETE FROM pin_owners WHERE repository_id = $1 AND bound
                  AND NOT EXISTS (SELECT FROM notes WHERE id = CASE WHEN bound THEN substr(owner, 6)::bigint END)
                RETURNING sha""", PinsTable::sha, id);
    }

    /** Removes up to {@code limit} owners that have expired. Returns the SHAs, for {@link #dropOwnerless}. */
    public Uni<List<Sha>> removeExpiredOwners(Sql transaction, RepositoryId id, int limit) {
        return transaction.list("""
                DELETE FROM pin_owners WHERE ctid = ANY(ARRAY(
                  SELECT ctid FROM pin_owners WHERE repository_id = $1 AND expires_at <= now() LIMIT $2))
                RETURNING sha""", PinsTable::sha, id, limit);
    }

    /** Ends those of the pins that have no owner. A pin with no ref is deleted. A pin with a ref is marked released, and returned. */
    public Uni<List<Sha>> dropOwnerless(Sql transaction, RepositoryId id, Collection<Sha> shas) {
        return transaction.list("""
                WITH ownerless AS (SELECT ARRAY(
                       SELECT sha FROM unnest($2::text[]) AS named (sha)
                       WHERE (SELECT true FROM pin_owners WHERE repository_id = $1 AND sha = named.sha LIMIT 1) IS NULL) AS shas),
                     unwritten AS (DELETE FROM pins WHERE repository_id = $1 AND sha = ANY((SELECT shas FROM ownerless)::text[])
                                                      AND state NOT IN ('kept', 'released')),
                     counted AS (UPDATE repositories SET releases = releases + 1
                                 WHERE id = $1 AND (SELECT shas FROM ownerless) <> '{}')
                UPDATE pins SET state = 'released', since = clock_timestamp()
                WHERE repository_id = $1 AND sha = ANY((SELECT shas FROM ownerless)::text[]) AND state = 'kept'
                RETURNING sha""", PinsTable::sha, id, hex(shas));
    }

    public Uni<List<Pin>> get(Sql sql, RepositoryId id, Collection<Sha> shas) {
        return sql.list("""
                SELECT pin.sha, state, forks, since FROM unnest($2::text[]) AS named (sha),
                     LATERAL (SELECT sha, state, forks, since FROM pins WHERE repository_id = $1 AND sha = named.sha LIMIT 1) pin""", Pin::from, id, hex(shas));
    }

    public Uni<Void> markKept(Sql transaction, RepositoryId id, Collection<Sha> shas) {
        String statement = "UPDATE pins SET state = 'kept', forks = '{}' WHERE repository_id = $1 AND sha = ANY($2)";
        return transaction.execute(statement, id, hex(shas));
    }

    /** Deletes released pins whose refs are being removed. */
    public Uni<Void> forget(Sql transaction, RepositoryId id, Collection<Sha> shas) {
        return transaction.execute("DELETE FROM pins WHERE repository_id = $1 AND sha = ANY($2)", id, hex(shas));
    }

    /** Marks pins as missing. Only promised owners stay, since the others are about to be told that the commit is missing. */
    public Uni<Void> markMissing(Sql transaction, RepositoryId id, Collection<Sha> shas) {
        return transaction.execute("""
                        WITH told AS (DELETE FROM pin_owners WHERE repository_id = $1 AND sha = ANY($2) AND NOT promised)
                        UPDATE pins SET state = 'missing', forks = '{}', since = clock_timestamp()
                        WHERE repository_id = $1 AND sha = ANY($2)""", id, hex(shas)).call(() -> dropOwnerless(transaction, id, shas));
    }

    /** Records that a fork lacks these commits. A pin keeps its last fork, for the write that will find the commit missing. */
    public Uni<Void> removeFork(Sql transaction, RepositoryId id, Collection<Sha> shas, RepositoryId fork) {
        String statement =
                "UPDATE pins SET forks = array_remove(forks, $3) WHERE repository_id = $1 AND sha = ANY($2) AND cardinality(forks) > 1";
        return transaction.execute(statement, id, hex(shas), fork);
    }

    /** Ends the repository's keep-around job if it has nothing left to do. */
    public Uni<Void> withdrawIdleJob(Sql transaction, RepositoryId id) {
        String query = "SELECT EXISTS (SELECT FROM pins WHERE repository_id = $1 AND state IN ('pending', 'released'))";
        return transaction
                .one(query, row -> row.getBoolean(0), id)
                .chain(hasWork -> when(!hasWork, () -> jobs.withdraw(transaction, job(id))));
    }

    static Sha sha(Row row) {
        return new Sha(row.getString("sha"));
    }

    /** The start of the range that holds only this SHA or, for null, every SHA. {@link #highest} is its end. */
    private static String lowest(@Nullable Sha sha) {
        return sha == null ? "" : sha.hex();
    }

    private static String highest(@Nullable Sha sha) {
        return sha == null ? "g" : sha.hex();
    }

    private static String[] hex(Collection<Sha> shas) {
        return Sql.texts(shas, Sha::hex);
    }
}

package dev.holdfast.store.catalog;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Version;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The {@code tombstones} table. A tombstone is the proof that a directory may be removed, and stays until the removal is done. */
@Singleton
public class TombstonesTable {
    /** The kind of job that removes a tombstone's directory. */
    public static final String REMOVAL = "removal";

    /** The columns that {@link #from} reads, except for {@code seconds_left}. */
    static final String COLUMNS =
            "repository_id, node, replica_path, origin, generation, nonce, decided_at, awaited, purge";

    private final JobQueue jobs;

    TombstonesTable(JobQueue jobs) {
        this.jobs = jobs;
    }

    /**
     * What a directory held when it was given up.
     *
     * @param left the time until the directory is removed
     * @param awaited whether the directory is a deleted fork's, and pending pins still have to copy commits from it
     * @param purge whether all that the node has of the repository must go, and not only this version of this directory
     */
    public record Tombstone(
            RepositoryId id,
            String node,
            String replicaPath,
            long origin,
            Version version,
            Duration left,
            Instant decidedAt,
            boolean awaited,
            boolean purge) {
        /** The directory as a source of objects. Copying needs no default branch, so that is left empty. */
        public ReplicaTarget source() {
            return new ReplicaTarget(id, origin, replicaPath, version, "");
        }

        /** Whether a directory with this stamp is the one that was given up, and holds no later write. */
        public boolean proves(RepositoryId foundId, long foundOrigin, Version found) {
            return id.equals(foundId)
                    && origin == foundOrigin
                    && (found.generation() < version.generation() || found.equals(version));
        }
    }

    /** Adds a tombstone, and the job that removes the node's replica of the repository after {@code delay}. */
    public Uni<Void> add(Sql transaction, ReplicaTarget repository, String node, Duration delay) {
        return insert(transaction, repository, node, delay, null, false);
    }

    /** Adds the tombstone of a replica that was found surplus at {@code decidedAt}. Null means now. */
    public Uni<Void> addSurplus(
            Sql transaction, ReplicaTarget repository, String node, Duration delay, @Nullable Instant decidedAt) {
        return insert(transaction, repository, node, delay, decidedAt, false);
    }

    /** Adds the tombstone of a deleted fork that pins wait for. Its job runs at once, to hand the pins' commits over. */
    public Uni<Void> addAwaited(Sql transaction, ReplicaTarget repository, String node, Duration delay) {
        return insert(transaction, repository, node, delay, null, true);
    }

    /** Has every node of a deleted repository's virtual storage remove it now. Any of them may have had a replica once. */
    public Uni<Void> addForPurge(Sql transaction, Repository repository) {
        RepositoryId id = repository.id();
        return transaction
                .list(
                        """
                        INSERT INTO tombstones AS tombstone (repository_id, node, replica_path, origin, generation, nonce, remove_at, purge)
                        SELECT $1, name, $2, $3, $4, $5, now(), true FROM nodes WHERE virtual_storage = $6 ORDER BY name
                        ON CONFLICT (repository_id, node) DO UPDATE SET remove_at = least(tombstone.remove_at, now()), purge = true
                        RETURNING node""",
                        row -> new JobKey(REMOVAL, id, row.getString(0)),
                        id,
                        repository.replicaPath(),
                        repository.origin(),
                        repository.version().generation(),
                        repository.version().nonce(),
                        repository.name().virtualStorage())
                .chain(removals -> Loops.each(removals, key -> jobs.enqueue(transaction, key, Duration.ZERO)));
    }

    private Uni<Void> insert(
            Sql transaction,
            ReplicaTarget repository,
            String node,
            Duration delay,
            @Nullable Instant decidedAt,
            boolean awaited) {
        return transaction
                .execute(
                        """
                        INSERT INTO tombstones (repository_id, node, replica_path, origin, generation, nonce, remove_at, decided_at, awaited)
                        VALUES ($1, $2, $3, $4, $5, $6, now() + $7::float8 * interval '1 second', coalesce($8::text::timestamptz, now()), $9)
                        ON CONFLICT DO NOTHING""",
                        repository.id(),
                        node,
                        repository.replicaPath(),
                        repository.origin(),
                        repository.version().generation(),
                        repository.version().nonce(),
                        Sql.seconds(delay),
                        decidedAt == null ? null : decidedAt.toString(),
                        awaited)
                .call(() -> jobs.enqueue(
                        transaction, new JobKey(REMOVAL, repository.id(), node), awaited ? Duration.ZERO : delay));
    }

    /** The directories of a deleted fork that may hold commits which pins wait for. */
    public Uni<List<Tombstone>> awaited(Sql sql, RepositoryId fork) {
        String query = "SELECT " + COLUMNS
                + ", 0::bigint AS seconds_left FROM tombstones WHERE repository_id = $1 AND awaited ORDER BY node";
        return sql.list(query, TombstonesTable::from, fork);
    }

    /** Has the deleted forks that a repository's pending pins name hand over again. */
    public Uni<Void> awaitAgain(Sql transaction, RepositoryId waiting) {
        String statement = """
                UPDATE tombstones SET awaited = true
                WHERE repository_id IN (SELECT unnest(forks) FROM pins WHERE repository_id = $1 AND state = 'pending')
                  AND NOT awaited AND NOT EXISTS (SELECT FROM repositories WHERE id = repository_id)
                RETURNING repository_id, node""";
        return transaction
                .list(
                        statement,
                        row -> new JobKey(REMOVAL, new RepositoryId(row.getLong(0)), row.getString(1)),
                        waiting)
                .chain(removals -> Loops.each(removals, key -> jobs.enqueue(transaction, key, Duration.ZERO)));
    }

    /** Changes nothing if the fork was undeleted and deleted again during the handover, since more pins may wait for it by now. */
    public Uni<Void> handedOver(Sql sql, Tombstone tombstone) {
        String statement =
                "UPDATE tombstones SET awaited = false WHERE repository_id = $1 AND node = $2 AND decided_at = $3";
        return sql.execute(statement, tombstone.id(), tombstone.node(), tombstone.decidedAt());
    }

    /** When it was decided to give the directory up, but no earlier than {@code atMost} ago. */
    public Uni<Instant> decidedAt(Sql sql, Tombstone tombstone, Duration atMost) {
        String query = """
                SELECT greatest(max(decided_at), now() - $3::float8 * interval '1 second')
                FROM tombstones WHERE repository_id = $1 AND node = $2""";
        double seconds = Sql.seconds(atMost);
        return sql.one(query, row -> row.getOffsetDateTime(0).toInstant(), tombstone.id(), tombstone.node(), seconds);
    }

    /**
     * Counts the node's given-up directories that are still of use. A directory is of use if pins wait for it. On a running node, so is
     * the directory of a repository that still exists, which the node removes once its transfers have ended.
     */
    public Uni<Long> countInUse(Sql sql, String node, boolean running) {
        return sql.one("""
                SELECT count(*) FROM tombstones
                WHERE node = $1 AND (awaited OR ($2 AND EXISTS (SELECT FROM repositories WHERE id = repository_id)))""", row -> row.getLong(0), node, running);
    }

    public Uni<Optional<Tombstone>> find(Sql sql, RepositoryId id, String node) {
        String query = "SELECT " + COLUMNS
                + ", ceil(extract(epoch FROM remove_at - now()))::bigint AS seconds_left FROM tombstones WHERE repository_id = $1 AND node = $2";
        return sql.first(query, TombstonesTable::from, id, node);
    }

    /** The nodes that have yet to remove a replica of the repository. */
    public Uni<List<String>> nodes(Sql sql, RepositoryId id) {
        return sql.list("SELECT node FROM tombstones WHERE repository_id = $1", row -> row.getString(0), id);
    }

    /**
     * A node that has yet to remove a repository.
     *
     * @param failure why its removal job has failed, if it has
     */
    public record Outstanding(String node, @Nullable String failure) {}

    public Uni<List<Outstanding>> outstanding(Sql sql, RepositoryId id) {
        String query = """
                SELECT node, (SELECT last_error FROM jobs WHERE repository_id = $1 AND kind = $2 AND node = tombstones.node
                                                            AND state <> 'done' AND attempts > 0)
                FROM tombstones WHERE repository_id = $1 ORDER BY node""";
        return sql.list(query, row -> new Outstanding(row.getString(0), row.getString(1)), id, REMOVAL);
    }

    /** Deletes a tombstone whose job has done what it asked for. Gives false if it stays, because a purge has since asked for more. */
    public Uni<Boolean> settle(Sql sql, Tombstone tombstone) {
        String statement = "DELETE FROM tombstones WHERE repository_id = $1 AND node = $2 AND purge = $3";
        return sql.update(statement, tombstone.id(), tombstone.node(), tombstone.purge())
                .map(rows -> rows > 0);
    }

    /** Deletes the tombstone, because its directory is in use again. */
    public Uni<Void> confirm(Sql sql, RepositoryId id, String node) {
        return sql.execute("DELETE FROM tombstones WHERE repository_id = $1 AND node = $2", id, node);
    }

    static Tombstone from(Row row) {
        return new Tombstone(
                new RepositoryId(row.getLong("repository_id")),
                row.getString("node"),
                row.getString("replica_path"),
                row.getLong("origin"),
                new Version(row.getLong("generation"), row.getLong("nonce")),
                Duration.ofSeconds(row.getLong("seconds_left")),
                row.getOffsetDateTime("decided_at").toInstant(),
                row.getBoolean("awaited"),
                row.getBoolean("purge"));
    }
}

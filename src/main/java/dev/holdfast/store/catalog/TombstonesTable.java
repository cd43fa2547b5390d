package dev.holdfast.store.catalog;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Version;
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

/** The {@code tombstones} table: the proof that a directory may be removed, kept until its disk has confirmed. */
@Singleton
public class TombstonesTable {
    /** The kind of job that removes a tombstone's directory. */
    public static final String REMOVAL = "removal";

    /** What {@link #from} reads, but for {@code seconds_left}. */
    static final String COLUMNS = "repository_id, node, replica_path, origin, generation, nonce, awaited";

    private final JobQueue jobs;

    TombstonesTable(JobQueue jobs) {
        this.jobs = jobs;
    }

    /**
     * What a directory held when the catalog let go of it, and how long it has left.
     *
     * @param awaited it is a deleted fork's, and has yet to hand over what pins wait for
     */
    public record Tombstone(
            RepositoryId id,
            String node,
            String replicaPath,
            long origin,
            Version version,
            Duration left,
            boolean awaited) {
        /** For copying objects from the directory, which needs no default branch. */
        public ReplicaTarget source() {
            return new ReplicaTarget(id, origin, replicaPath, version, "");
        }

        /** Whether a directory that holds this version of this repository is the one that was given up, with no later write in it. */
        public boolean proves(RepositoryId foundId, long foundOrigin, Version found) {
            return id.equals(foundId)
                    && origin == foundOrigin
                    && (found.generation() < version.generation() || found.equals(version));
        }
    }

    /** Has the node remove its replica of the repository after {@code delay}. */
    public Uni<Void> leave(Sql transaction, ReplicaTarget repository, String node, Duration delay) {
        return insert(transaction, repository, node, delay, null, false);
    }

    /** As {@link #leave}, for a replica that was found surplus at {@code decidedAt}, or with null just now. */
    public Uni<Void> leaveSurplus(
            Sql transaction, ReplicaTarget repository, String node, Duration delay, @Nullable Instant decidedAt) {
        return insert(transaction, repository, node, delay, decidedAt, false);
    }

    /** As {@link #leave}, for a deleted fork that pins wait for. The job runs at once, to hand their commits over. */
    public Uni<Void> leaveAwaited(Sql transaction, ReplicaTarget repository, String node, Duration delay) {
        return insert(transaction, repository, node, delay, null, true);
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
                        repository.id().value(),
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

    /** The directories of a deleted fork that may hold what pins wait for. */
    public Uni<List<Tombstone>> awaited(Sql sql, RepositoryId fork) {
        return sql.list(
                "SELECT " + COLUMNS
                        + ", 0::bigint AS seconds_left FROM tombstones WHERE repository_id = $1 AND awaited ORDER BY node",
                TombstonesTable::from,
                fork.value());
    }

    public Uni<Void> handedOver(Sql sql, Tombstone tombstone) {
        return sql.execute(
                "UPDATE tombstones SET awaited = false WHERE repository_id = $1 AND node = $2",
                tombstone.id().value(),
                tombstone.node());
    }

    /** When it was decided to give the directory up, or {@code atMost} ago if that is later. */
    public Uni<Instant> decidedAt(Sql sql, Tombstone tombstone, Duration atMost) {
        return sql.one(
                """
                SELECT greatest(max(decided_at), now() - $3::float8 * interval '1 second')
                FROM tombstones WHERE repository_id = $1 AND node = $2""",
                row -> row.getOffsetDateTime(0).toInstant(),
                tombstone.id().value(),
                tombstone.node(),
                Sql.seconds(atMost));
    }

    /**
     * How many of the node's directories are still of use: those that pins wait for and, if the node runs, those of
     * repositories that exist, which it removes when their transfers have ended.
     */
    public Uni<Long> countInUse(Sql sql, String node, boolean running) {
        return sql.one("""
                SELECT count(*) FROM tombstones
                WHERE node = $1 AND (awaited OR ($2 AND EXISTS (SELECT FROM repositories WHERE id = repository_id)))""", row -> row.getLong(0), node, running);
    }

    public Uni<Optional<Tombstone>> find(Sql sql, RepositoryId id, String node) {
        return sql.first(
                "SELECT " + COLUMNS
                        + ", ceil(extract(epoch FROM remove_at - now()))::bigint AS seconds_left FROM tombstones WHERE repository_id = $1 AND node = $2",
                TombstonesTable::from,
                id.value(),
                node);
    }

    /** The nodes that have yet to remove a replica of the repository. */
    public Uni<List<String>> nodes(Sql sql, RepositoryId id) {
        return sql.list("SELECT node FROM tombstones WHERE repository_id = $1", row -> row.getString(0), id.value());
    }

    public Uni<Void> confirm(Sql sql, RepositoryId id, String node) {
        return sql.execute("DELETE FROM tombstones WHERE repository_id = $1 AND node = $2", id.value(), node);
    }

    static Tombstone from(Row row) {
        return new Tombstone(
                new RepositoryId(row.getLong("repository_id")),
                row.getString("node"),
                row.getString("replica_path"),
                row.getLong("origin"),
                new Version(row.getLong("generation"), row.getLong("nonce")),
                Duration.ofSeconds(row.getLong("seconds_left")),
                row.getBoolean("awaited"));
    }
}

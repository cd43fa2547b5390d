package dev.holdfast.catalog;

import dev.holdfast.db.Sql;
import dev.holdfast.jobs.JobKey;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Stamp;
import dev.holdfast.storage.Target;
import dev.holdfast.storage.Version;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The {@code tombstones} table: the proof that a directory may be removed, kept until its disk has confirmed. */
@Singleton
public class Tombstones {
    /** The kind of job that removes a tombstone's directory. */
    public static final String REMOVAL = "removal";

    private final Jobs jobs;

    Tombstones(Jobs jobs) {
        this.jobs = jobs;
    }

    /** What a directory held when the catalog let go of it, and how long it has left. */
    public record Tombstone(RepositoryId id, String replicaPath, long origin, Version version, Duration left) {
        /** Whether a directory with this stamp is the one that was let go of, and is at no later generation. */
        public boolean proves(Stamp stamp) {
            return stamp.belongsTo(id, origin)
                    && (stamp.version().generation() < version.generation()
                            || stamp.version().equals(version));
        }
    }

    /** Has the node remove its replica of the repository after {@code delay}. */
    public Uni<Void> leave(Sql transaction, Repository repository, String node, Duration delay) {
        return leave(transaction, repository.target(), node, delay);
    }

    public Uni<Void> leave(Sql transaction, Target repository, String node, Duration delay) {
        return transaction
                .execute(
                        """
                        INSERT INTO tombstones (repository_id, node, replica_path, origin, generation, nonce, remove_at)
                        VALUES ($1, $2, $3, $4, $5, $6, now() + $7::float8 * interval '1 second')
                        ON CONFLICT DO NOTHING""",
                        repository.id().value(),
                        node,
                        repository.replicaPath(),
                        repository.origin(),
                        repository.version().generation(),
                        repository.version().nonce(),
                        Sql.seconds(delay))
                .call(() -> jobs.enqueue(
                        transaction, new JobKey(REMOVAL, repository.id().value(), node), delay));
    }

    public Uni<Optional<Tombstone>> find(Sql sql, RepositoryId id, String node) {
        return sql.first(
                "SELECT *, ceil(extract(epoch FROM remove_at - now()))::bigint AS seconds_left FROM tombstones WHERE repository_id = $1 AND node = $2",
                Tombstones::from,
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
                row.getString("replica_path"),
                row.getLong("origin"),
                new Version(row.getLong("generation"), row.getLong("nonce")),
                Duration.ofSeconds(row.getLong("seconds_left")));
    }
}

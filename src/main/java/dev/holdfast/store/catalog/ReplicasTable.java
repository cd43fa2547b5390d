package dev.holdfast.store.catalog;

import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The {@code replicas} table. */
@Singleton
public class ReplicasTable {
    /** Assigns replicas, ranked after the existing ones. They vote from the start, unless {@code generation} is -1 for "no copy yet". */
    public Uni<Void> assign(Sql transaction, RepositoryId id, List<String> nodes, long generation) {
        return transaction.execute("""
                INSERT INTO replicas (repository_id, node, rank, generation, voting, state)
                SELECT $1, node, place + (SELECT coalesce(max(rank), 0) FROM replicas WHERE repository_id = $1),
                       $3::bigint, $3 >= 0, CASE WHEN $3 >= 0 THEN 'sound' ELSE 'missing' END
                FROM unnest($2::text[]) WITH ORDINALITY AS new (node, place)""", id, nodes.toArray(String[]::new), generation);
    }

    /** Records that a replica has converged on a generation. A corrupt replica stays corrupt. */
    public Uni<Void> converged(Sql sql, RepositoryId id, String node, long generation) {
        return sql.execute("""
                UPDATE replicas SET generation = CASE state WHEN 'sound' THEN greatest(generation, $3) ELSE $3 END,
                                    state = CASE state WHEN 'corrupt' THEN state ELSE 'sound' END
                WHERE repository_id = $1 AND node = $2""", id, node, generation);
    }

    /** Makes a replica a voter if it is current, and tells whether that changed anything. The caller holds the repository's lock. */
    public Uni<Boolean> grantVote(Sql transaction, RepositoryId id, String node) {
        return transaction.update("""
                        UPDATE replicas SET voting = true
                        WHERE repository_id = $1 AND node = $2 AND assigned AND NOT voting AND state = 'sound'
                          AND generation = (SELECT generation FROM repositories WHERE id = $1)""", id, node).map(rows -> rows > 0);
    }

    /**
     * Makes the replica on {@code leader} the only current one. Replicas that were ahead become missing, so that they are rebuilt.
     * Replicas on nodes that are not {@code present} lose their votes until they are current again.
     */
    public Uni<Void> makeOnlyCurrent(
            Sql transaction, RepositoryId id, String leader, long generation, Collection<String> present) {
        return transaction.execute("""
                UPDATE replicas
                SET generation = CASE WHEN node = $2 THEN $3 ELSE generation END,
                    assigned = assigned OR node = $2,
                    voting = node = $2 OR (voting AND node = ANY($4) AND generation >= 0 AND state <> 'corrupt'),
                    state = CASE WHEN node = $2 THEN 'sound' WHEN state = 'ahead' THEN 'missing' ELSE state END
                WHERE repository_id = $1""", id, leader, generation, present.toArray(String[]::new));
    }

    /** Records that a replica has a fresh copy of the objects. Its refs are still to be written. */
    public Uni<Void> seeded(Sql sql, RepositoryId id, String node) {
        String statement =
                "UPDATE replicas SET generation = 0, state = 'missing' WHERE repository_id = $1 AND node = $2";
        return sql.execute(statement, id, node);
    }

    /**
     * Records damage, and returns the replica's new state if it has changed. A directory that looks corrupt where this node never put a
     * copy belongs to somebody else. It is recorded as ahead, so that Holdfast leaves it alone.
     */
    public Uni<Optional<ReplicaState>> damaged(Sql sql, RepositoryId id, String node, ReplicaState state) {
        return sql.first(
                """
                UPDATE replicas SET state = CASE WHEN $3 = 'corrupt' AND generation < 0 THEN 'ahead' ELSE $3 END
                WHERE repository_id = $1 AND node = $2 AND state <> $3 AND (state <> 'ahead' OR $3 = 'missing')
                RETURNING state""", row -> Input.constant("state", row.getString(0), ReplicaState.class), id, node, state.label());
    }

    /** Records a verification under the time when it began, because it says nothing about damage that came later. */
    public Uni<Void> verified(Sql sql, RepositoryId id, String node, Instant begunAt) {
        return sql.execute("""
                UPDATE replicas SET verified_at = $3, state = CASE state WHEN 'corrupt' THEN 'sound' ELSE state END
                WHERE repository_id = $1 AND node = $2""", id, node, begunAt);
    }

    /** Records that a node has a new disk. Its replicas keep their votes, so that a majority needs as many copies as before. */
    public Uni<Void> lostWithDisk(Sql transaction, String node) {
        return transaction.execute(
                "UPDATE replicas SET generation = -1, state = 'missing', verified_at = NULL WHERE node = $1", node);
    }

    /** Marks replicas as wanted again, or as to be given up. Both lose their votes. A wanted replica votes again once it is current. */
    public Uni<Void> reassign(Sql transaction, RepositoryId id, List<String> nodes, boolean assigned) {
        String statement =
                "UPDATE replicas SET assigned = $3, voting = false WHERE repository_id = $1 AND node = ANY($2)";
        return transaction.execute(statement, id, nodes.toArray(String[]::new), assigned);
    }

    public Uni<Void> remove(Sql transaction, RepositoryId id, String node) {
        return transaction.execute("DELETE FROM replicas WHERE repository_id = $1 AND node = $2", id, node);
    }

    /** Counts the node's voters that lack a write made before {@code since}, and that one of the {@code sources} could bring up to date. */
    public Uni<Long> countBehind(Sql sql, String node, Instant since, List<String> sources) {
        return sql.one("""
                SELECT count(*) FROM replicas own JOIN repositories repository ON repository.id = own.repository_id
                 WHERE own.node = $1 AND own.assigned AND own.voting AND own.state <> 'ahead'
                   AND own.generation < repository.generation
                   AND NOT EXISTS (SELECT FROM ref_log WHERE repository_id = repository.id
                                      AND generation = own.generation + 1 AND at >= $2)
                   AND EXISTS (SELECT FROM replicas WHERE repository_id = repository.id AND node = ANY($3)
                                  AND state = 'sound' AND generation = repository.generation)""", row -> row.getLong(0), node, since, sources.toArray(String[]::new));
    }

    public Uni<Map<String, Long>> countByNode(Sql sql) {
        return sql.list("SELECT node, count(*) FROM replicas WHERE assigned GROUP BY node", row -> row)
                .map(rows -> rows.stream().collect(Collectors.toMap(row -> row.getString(0), row -> row.getLong(1))));
    }
}

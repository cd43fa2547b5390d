package dev.holdfast.feature.cluster;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.replication.ReplicaJobs;
import dev.holdfast.store.jobs.JobKey;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Queries over all replicas at once, for the {@link Reconciler}. Each is one scan of the catalog, and returns only what needs attention.
 */
@Singleton
class ReplicaCensus {
    private static final String CURRENT = "state = 'sound' AND replicas.generation = repositories.generation";

    private final Database database;

    ReplicaCensus(Database database) {
        this.database = database;
    }

    /**
     * The totals behind the gauges.
     *
     * @param replicas the number of replicas in each state, with sound replicas split into {@code current} and {@code stale}
     * @param shortOfReplicas repositories with fewer current replicas on healthy nodes than their replication factor
     * @param unavailable repositories with no current replica on a healthy node
     * @param unsettled repositories that may need a job
     */
    record Counts(Map<String, Long> replicas, long shortOfReplicas, long unavailable, long unsettled) {
        static final List<String> STATES = List.of("current", "stale", "missing", "corrupt", "ahead");
    }

    Uni<Counts> count(NodeRoster roster) {
        return database.scan(sql -> sql.one(
                """
                WITH judged AS (
                  SELECT replication_factor,
                         count(*) FILTER (WHERE %1$s AND node = ANY($1)) AS serving,
                         count(*) FILTER (WHERE %1$s) AS current,
                         count(*) = replication_factor AND bool_and(%1$s AND voting AND node = ANY($2)) AS settled,
                         count(*) FILTER (WHERE state = 'sound') AS sound,
                         count(*) FILTER (WHERE state = 'missing') AS missing,
                         count(*) FILTER (WHERE state = 'corrupt') AS corrupt,
                         count(*) FILTER (WHERE state = 'ahead') AS ahead
                  FROM repositories LEFT JOIN replicas ON repository_id = id GROUP BY id)
                SELECT sum(current)::bigint AS current, sum(sound - current)::bigint AS stale, sum(missing)::bigint AS missing,
                       sum(corrupt)::bigint AS corrupt, sum(ahead)::bigint AS ahead,
                       count(*) FILTER (WHERE settled IS NOT TRUE) AS unsettled,
                       count(*) FILTER (WHERE serving < replication_factor) AS short, count(*) FILTER (WHERE serving = 0) AS unavailable
                FROM judged""".formatted(CURRENT), ReplicaCensus::counts, names(roster.healthy()), names(roster.staying())));
    }

    /** Jobs for replicas that are behind or damaged, on a healthy node, and can be copied from another. */
    Uni<List<JobKey>> replication(NodeRoster roster, boolean reviveDead, int limit) {
        String query = """
                WITH lagging AS MATERIALIZED (
                  SELECT id, node, repositories.generation FROM repositories JOIN replicas ON repository_id = id
                  WHERE NOT (%s AND voting) AND assigned AND state <> 'ahead' AND node = ANY($1))
                SELECT id, node FROM lagging
                WHERE (generation = 0 OR EXISTS (
                    SELECT FROM replicas
                    WHERE repository_id = lagging.id AND state = 'sound' AND generation = lagging.generation AND node = ANY($1)))
                  AND NOT EXISTS (
                    SELECT FROM jobs
                    WHERE repository_id = lagging.id AND kind = $2 AND node = lagging.node AND state <> 'done' AND NOT (state = 'dead' AND $3))
                LIMIT $4""".formatted(CURRENT);
        Function<Row, JobKey> job = row -> ReplicaJobs.replication(id(row), row.getString("node"));
        String[] healthy = names(roster.healthy());
        return database.scan(sql -> sql.list(query, job, healthy, ReplicaJobs.REPLICATION, reviveDead, limit));
    }

    /** Jobs for the repositories whose {@link Assignment} would change something now. */
    Uni<List<JobKey>> assignment(NodeRoster roster, boolean reviveDead, int limit) {
        return database.scan(sql -> sql.list(
                """
                WITH judged AS (
                  SELECT id, virtual_storage, replication_factor AS factor, count(*) AS replicas,
                         count(*) FILTER (WHERE node = ANY($2) AND state <> 'ahead') AS staying,
                         count(*) FILTER (WHERE node = ANY($2) AND state <> 'ahead' AND assigned) AS assigned,
                         count(*) FILTER (WHERE node = ANY($3)) AS on_open_nodes,
                         count(*) FILTER (WHERE node = ANY($3) AND %1$s) AS fit,
                         bool_or(node = ANY($1) AND %1$s) AS can_copy
                  FROM repositories JOIN replicas ON repository_id = id
                  GROUP BY id HAVING NOT bool_or(state = 'ahead' AND replicas.generation >= 0))
                SELECT id FROM judged
                WHERE (replicas <> factor OR assigned <> factor)
                  AND ((replicas > factor AND fit >= factor)
                    OR assigned < least(staying, factor)
                    OR (staying < factor AND can_copy
                        AND on_open_nodes < cardinality(array_positions($4::text[], virtual_storage))))
                  AND NOT EXISTS (
                    SELECT FROM jobs
                    WHERE repository_id = judged.id AND kind = $5 AND state <> 'done' AND NOT (state = 'dead' AND $6))
                LIMIT $7""".formatted(CURRENT),
                row -> ReplicaJobs.assignment(id(row)),
                names(roster.healthy()),
                names(roster.staying()),
                names(roster.eligible()),
                Sql.texts(roster.eligible(), roster.virtualStorages()::get),
                ReplicaJobs.ASSIGNMENT,
                reviveDead,
                limit));
    }

    /** The repositories that {@link Counts#shortOfReplicas} counts and the caller sees, by ID. */
    Uni<List<RepositoryId>> shortOfReplicas(
            NodeRoster roster, Caller caller, boolean onlyUnreadable, RepositoryId after, int limit) {
        String query = """
                SELECT id FROM repositories
                WHERE id > $2 AND ($4::bigint[] IS NULL OR id = ANY($4))
                  AND CASE WHEN $5 THEN 1 ELSE replication_factor END > (SELECT count(*) FROM replicas WHERE repository_id = id AND %s AND node = ANY($1))
                ORDER BY id LIMIT $3""".formatted(CURRENT);
        return database.list(
                query,
                ReplicaCensus::id,
                names(roster.healthy()),
                after.value(),
                limit,
                caller.visibleIds(),
                onlyUnreadable);
    }

    private static RepositoryId id(Row row) {
        return new RepositoryId(row.getLong("id"));
    }

    private static String[] names(Collection<String> nodes) {
        return nodes.toArray(String[]::new);
    }

    private static Counts counts(Row row) {
        Map<String, Long> replicas = Counts.STATES.stream()
                .collect(Collectors.toMap(state -> state, state -> Objects.requireNonNullElse(row.getLong(state), 0L)));
        return new Counts(replicas, row.getLong("short"), row.getLong("unavailable"), row.getLong("unsettled"));
    }
}

package dev.holdfast.store.catalog;

import dev.holdfast.model.ReplicaState;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Input;
import io.vertx.sqlclient.Row;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One node's copy of a repository, as the catalog knows it.
 *
 * @param generation the generation whose objects the replica has synced to disk, or -1 before its first copy
 * @param assigned false once the replica is to be given up
 * @param voting whether the replica counts toward majorities
 */
public record Replica(
        String node,
        long generation,
        boolean assigned,
        boolean voting,
        ReplicaState state,
        @Nullable Instant verifiedAt) {
    /** The columns that {@link #from} reads, named so that they can be selected beside {@link Repository#COLUMNS}. */
    static final String COLUMNS =
            "node, replicas.generation AS replica_generation, assigned, voting, state, verified_at";

    /** Whether the replica has received its first copy. */
    public boolean seeded() {
        return generation >= 0;
    }

    Replica at(long next) {
        return new Replica(node, next, assigned, voting, state, verifiedAt);
    }

    static Replica from(Row row) {
        return new Replica(
                row.getString("node"),
                row.getLong("replica_generation"),
                row.getBoolean("assigned"),
                row.getBoolean("voting"),
                Input.constant("state", row.getString("state"), ReplicaState.class),
                Sql.instant(row, "verified_at"));
    }
}

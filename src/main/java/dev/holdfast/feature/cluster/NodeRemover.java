package dev.holdfast.feature.cluster;

import dev.holdfast.feature.recovery.VerificationJob;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.nodes.Node;
import dev.holdfast.store.nodes.NodesTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Set;
import org.jboss.logging.Logger;

/**
 * Forgets a node that is gone. Its replicas leave the catalog a batch at a time, under their repositories' row locks, so that writes are
 * held up only briefly. The node's disk is never touched.
 *
 * <p>Forgetting a node is how a repository that has lost its majority takes writes again, so it cannot wait for the remaining replicas to
 * be verified. They are verified right afterwards, so that an operator learns of damage while the disk still exists.
 */
@Singleton
class NodeRemover {
    private static final Logger LOG = Logger.getLogger(NodeRemover.class);
    private static final int BATCH = 500;

    private final Database database;
    private final NodesTable nodes;
    private final JobQueue jobs;
    private final Membership membership;

    NodeRemover(Database database, NodesTable nodes, JobQueue jobs, Membership membership) {
        this.database = database;
        this.nodes = nodes;
        this.jobs = jobs;
        this.membership = membership;
    }

    Uni<Void> forget(Node node) {
        String name = node.name();
        if (node.healthy()) {
            throw ErrorCode.INVALID_STATE.because("The node " + name + " is running. Drain it and stop it first.");
        }
        return LastCopies.requireNone(database, name, null)
                // Draining keeps new repositories off the node meanwhile.
                .call(() -> nodes.setDraining(database, name, true))
                .call(() -> Loops.repeatWhile(() -> removeBatch(name), forgotten -> !forgotten))
                .invoke(() -> LOG.infof("The node %s is forgotten", name))
                // Housekeeping and verification need every replica, so their jobs may have been waiting for this node.
                .call(() ->
                        jobs.wake(database, Set.of(Cause.UNAVAILABLE, Cause.TIMEOUT, Cause.CIRCUIT_OPEN), null, null))
                .call(membership::refresh);
    }

    /** Tells whether the node is now forgotten. The node's own row is locked last and alone, since each of its jobs refers to that row. */
    private Uni<Boolean> removeBatch(String name) {
        return database.transaction(transaction -> lockAndFence(transaction, name)
                .chain(ids -> ids.length == 0
                        ? removeNode(transaction, name)
                        : LastCopies.requireNone(transaction, name, ids)
                                .call(() -> dropReplicas(transaction, name, ids))
                                .replaceWith(false)));
    }

    /**
     * The node's copies of deleted repositories go with its row. No repository's lock guards those, so nodes that are forgotten at once
     * take turns. Otherwise each could count on the other's copy.
     */
    private Uni<Boolean> removeNode(Sql transaction, String name) {
        return nodes.lock(transaction)
                .chain(() -> LastCopies.requireNone(transaction, name, null))
                .chain(() -> nodes.forget(transaction, name));
    }

    private Uni<Void> dropReplicas(Sql transaction, String name, Long[] ids) {
        String delete = "DELETE FROM replicas WHERE node = $1 AND repository_id = ANY($2) RETURNING repository_id";
        return transaction
                .list(delete, row -> VerificationJob.job(new RepositoryId(row.getLong(0))), name, ids)
                .chain(keys -> Loops.pipelined(keys.stream()
                        .<Uni<?>>map(key -> jobs.enqueue(transaction, key, Duration.ZERO))
                        .toList()));
    }

    private static Uni<Long[]> lockAndFence(Sql transaction, String name) {
        return transaction.list("""
                UPDATE repositories SET fence = fence + 1
                WHERE id = ANY(ARRAY(
                  SELECT id FROM repositories
                  WHERE id IN (SELECT repository_id FROM replicas WHERE node = $1 ORDER BY repository_id LIMIT $2)
                  ORDER BY id FOR NO KEY UPDATE))
                RETURNING id""", row -> row.getLong(0), name, BATCH).map(ids -> ids.toArray(Long[]::new));
    }
}

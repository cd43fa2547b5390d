package dev.holdfast.replication.repair;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.model.RefName;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.replication.Converger;
import dev.holdfast.replication.LocalReplicas;
import dev.holdfast.replication.RefComparison;
import dev.holdfast.replication.RefSlices;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.Map;
import org.jboss.logging.Logger;

/**
 * The part of a verification that compares a replica's ref files with PostgreSQL, while the replica goes on serving. A ref that was written
 * meanwhile may differ. If any other ref differs, the replica stops serving until its refs are rebuilt.
 */
@Singleton
class RefAudit {
    private static final Logger LOG = Logger.getLogger(RefAudit.class);

    private final RefComparison comparison;
    private final Converger converger;
    private final LocalReplicas localReplicas;

    RefAudit(RefComparison comparison, Converger converger, LocalReplicas localReplicas) {
        this.comparison = comparison;
        this.converger = converger;
        this.localReplicas = localReplicas;
    }

    /** The replica must have reached the target's version. */
    Uni<Void> run(ReplicaTarget target) {
        long generation = target.version().generation();
        return comparison
                .agrees(target.id(), generation, slice -> read(target, slice))
                .chain(same -> same
                        ? localReplicas.call(target, replica -> replica.refs().recheck())
                        : just(false))
                .chain(correct -> when(!correct, () -> rebuild(target)));
    }

    private Uni<Map<RefName, Sha>> read(ReplicaTarget target, RefSlices.Slice slice) {
        return localReplicas.call(
                target, replica -> replica.lock().hold(() -> RefComparison.read(replica.directory(), slice)));
    }

    private Uni<Void> rebuild(ReplicaTarget target) {
        LOG.warnf(
                "The refs of repository %s on this disk are not those of the database, and are written anew",
                target.id());
        return localReplicas.close(target).chain(() -> converger.recheck(target));
    }
}

package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.model.RefName;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.model.Version;
import dev.holdfast.replication.Converger.TryAgain;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jboss.logging.Logger;

/**
 * Makes the refs of this node's replica equal to PostgreSQL's, one {@linkplain RefSlices slice} at a time. Writes go on meanwhile, so the
 * slices may be of different generations. Replaying the ref log from before the first slice then brings them all to one generation. The
 * replica does not serve until that is done.
 */
@Singleton
class RefRebuild {
    private static final Logger LOG = Logger.getLogger(RefRebuild.class);

    private final Catalog catalog;
    private final RefSlices slices;
    private final RetainedSet retained;
    private final RefLogReplay replay;
    private final ObjectPuller puller;
    private final LocalReplicas localReplicas;

    RefRebuild(
            Catalog catalog,
            RefSlices slices,
            RetainedSet retained,
            RefLogReplay replay,
            ObjectPuller puller,
            LocalReplicas localReplicas) {
        this.catalog = catalog;
        this.slices = slices;
        this.retained = retained;
        this.replay = replay;
        this.puller = puller;
        this.localReplicas = localReplicas;
    }

    /** Gives the version reached, or fails with {@link TryAgain}. */
    Uni<Version> run(Placement start) {
        LOG.debugf("Checking the refs of repository %s", start.id());
        return begin(start.target())
                .call(() -> slices.each(start.id(), slice -> correct(start, slice)))
                .call(() -> when(start.replicas().size() != 1, () -> fetchRetained(start)))
                .chain(() -> catalog.placement(start.id()))
                .chain(end -> finish(start, end));
    }

    /** Marks the replica's refs as not to be trusted, until a rebuild has finished. */
    Uni<?> begin(ReplicaTarget target) {
        return localReplicas.call(target, replica -> {
            replica.beginRebuild();
            return true;
        });
    }

    private Uni<Void> fetchRetained(Placement placement) {
        return retained.beyondRefs(placement.id()).chain(shas -> puller.fromPeers(placement, shas));
    }

    private Uni<Void> correct(Placement placement, RefSlices.Slice slice) {
        return onReplica(placement, replica -> slice.difference(slice.in(replica.refs())))
                .chain(difference -> when(!difference.isEmpty(), () -> fetchAndSet(placement, difference)));
    }

    private Uni<?> fetchAndSet(Placement placement, Map<RefName, Optional<Sha>> refs) {
        List<Sha> needed = refs.values().stream().flatMap(Optional::stream).toList();
        return puller.fromPeers(placement, needed)
                .call(() -> onReplica(placement, replica -> {
                    if (!replica.objects().unindexed(needed).isEmpty()) {
                        throw new TryAgain();
                    }
                    replica.refs().set(refs);
                    return true;
                }));
    }

    private Uni<Version> finish(Placement start, Placement end) {
        Version version = end.repository().version();
        return replay.fetchChanges(end, start.repository().version())
                .chain(changes ->
                        onReplica(end, replica -> replica.finishRebuild(version, changes.orElseThrow(TryAgain::new))))
                .chain(finished -> finished ? just(version) : new TryAgain().uni());
    }

    /** If the ref files turn out to be unreadable, the rebuild starts over, and the next try clears them away. */
    private <T> Uni<T> onReplica(Placement placement, ReplicaCache.Work<T> work) {
        return localReplicas.call(placement.target(), replica -> {
            try {
                return work.run(replica);
            } catch (IOException e) {
                throw replica.refs().damaged() ? new TryAgain() : new UncheckedIOException(e);
            }
        });
    }
}

package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.done;
import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.model.Sha;
import dev.holdfast.model.Version;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import org.jboss.logging.Logger;

/**
 * Makes a replica's refs equal to PostgreSQL's, a slice at a time. Writes go on meanwhile, so the slices are of different
 * generations; replaying the log from before the first makes them one. The replica does not serve until then.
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

    /** Gives the version reached, or empty if it must be tried again. */
    Uni<Optional<Version>> run(Placement start) {
        LOG.debugf("Checking the refs of repository %s", start.id());
        return localReplicas
                .call(start.target(), replica -> {
                    replica.beginRebuild();
                    return true;
                })
                .call(() -> slices.each(start.id(), slice -> equalize(start, slice)))
                .call(() -> start.replicas().size() == 1
                        ? done()
                        : retained.beyondRefs(start.id()).call(shas -> puller.fromPeers(start, shas)))
                .chain(() -> catalog.placement(start.id()))
                .chain(end -> finish(start, end))
                .onFailure(TryAgain.class)
                .recoverWithItem(Optional.empty());
    }

    private Uni<Void> equalize(Placement placement, RefSlices.Slice slice) {
        return step(placement, replica -> slice.difference(slice.in(replica.refs())))
                .chain(difference -> {
                    List<Sha> needed = difference.values().stream()
                            .flatMap(Optional::stream)
                            .toList();
                    return difference.isEmpty()
                            ? done()
                            : puller.fromPeers(placement, needed)
                                    .call(() -> step(placement, replica -> {
                                        if (!replica.objects().lacking(needed).isEmpty()) {
                                            throw new TryAgain();
                                        }
                                        replica.refs().set(difference);
                                        return true;
                                    }));
                });
    }

    private Uni<Optional<Version>> finish(Placement start, Placement end) {
        Version version = end.repository().version();
        return replay.changes(end, start.repository().version())
                .chain(changes ->
                        step(end, replica -> replica.finishRebuild(version, changes.orElseThrow(TryAgain::new))))
                .map(finished -> Optional.of(version).filter(unused -> finished));
    }

    /** Refs that turn out to be unreadable are cleared away by the next try. */
    private <T> Uni<T> step(Placement placement, ReplicaCache.Work<T> work) {
        return localReplicas.call(placement.target(), replica -> {
            try {
                return work.run(replica);
            } catch (IOException e) {
                throw replica.refs().damaged() ? new TryAgain() : new UncheckedIOException(e);
            }
        });
    }

    private static final class TryAgain extends Problem {
        TryAgain() {
            super(ErrorCode.UNAVAILABLE, "The rebuild must start again.");
        }
    }
}

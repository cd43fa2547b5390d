package dev.holdfast.replicas;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Placement;
import dev.holdfast.db.Database;
import dev.holdfast.db.Loops;
import dev.holdfast.pins.PinQueries;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import dev.holdfast.reflog.Refs;
import dev.holdfast.storage.OpenReplicas;
import dev.holdfast.storage.RefName;
import dev.holdfast.storage.RefShards;
import dev.holdfast.storage.RefStore;
import dev.holdfast.storage.Sha;
import dev.holdfast.storage.Version;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jboss.logging.Logger;

/**
 * Makes a replica's refs equal to PostgreSQL's, a slice at a time. Writes go on meanwhile, so the slices are of different
 * generations; replaying the log from before the first makes them one. The replica does not serve until then.
 */
@Singleton
class Rebuild {
    private static final Logger LOG = Logger.getLogger(Rebuild.class);
    private static final int ONE_SLICE = 20_000;

    private final Database database;
    private final Catalog catalog;
    private final Refs refs;
    private final PinQueries pins;
    private final RetainedSet retained;
    private final Replay replay;
    private final Pulls pulls;
    private final Disks disks;

    Rebuild(
            Database database,
            Catalog catalog,
            Refs refs,
            PinQueries pins,
            RetainedSet retained,
            Replay replay,
            Pulls pulls,
            Disks disks) {
        this.database = database;
        this.catalog = catalog;
        this.refs = refs;
        this.pins = pins;
        this.retained = retained;
        this.replay = replay;
        this.pulls = pulls;
        this.disks = disks;
    }

    /** Gives the version reached, or empty if it must be tried again. */
    Uni<Optional<Version>> run(Placement start) {
        LOG.debugf("Checking the refs of repository %s", start.id());
        return disks.call(start.target(), replica -> {
                    replica.beginRebuild();
                    return true;
                })
                .call(() -> ordinaryRefs(start))
                .call(() -> keepAroundRefs(start))
                .call(() -> retained.beyondRefs(start.id()).call(shas -> pulls.fromPeers(start, shas)))
                .chain(() -> catalog.placement(start.id()))
                .chain(end -> finish(start, end))
                .onFailure(TryAgain.class)
                .recoverWithItem(Optional.empty());
    }

    private Uni<Void> ordinaryRefs(Placement placement) {
        return refs.list(database, placement.id(), "", "", Integer.MAX_VALUE)
                .map(all -> all.stream().collect(Collectors.toMap(Refs.Ref::name, Refs.Ref::sha)))
                .chain(wanted -> equalize(
                        placement,
                        wanted,
                        replica -> RefStore.values(replica.refs().visible().values())));
    }

    private Uni<Void> keepAroundRefs(Placement placement) {
        return pins.written(database, placement.id(), "", "", ONE_SLICE)
                .chain(first -> first.size() < ONE_SLICE
                        ? keepAroundSlice(placement, "", first)
                        : Loops.each(
                                RefShards.KEEP_AROUND,
                                shard -> pins.written(database, placement.id(), shard, "", Integer.MAX_VALUE)
                                        .chain(shas -> keepAroundSlice(placement, shard, shas))));
    }

    private Uni<Void> keepAroundSlice(Placement placement, String shard, List<Sha> shas) {
        Map<RefName, Sha> wanted = shas.stream().collect(Collectors.toMap(RefName::keepAround, sha -> sha));
        return equalize(placement, wanted, replica -> replica.refs().withPrefix(RefName.KEEP_AROUND + shard));
    }

    private Uni<Void> equalize(
            Placement placement, Map<RefName, Sha> wanted, OpenReplicas.Work<Map<RefName, Sha>> onDisk) {
        return step(placement, replica -> difference(onDisk.run(replica), wanted))
                .chain(difference -> {
                    List<Sha> needed = difference.values().stream()
                            .flatMap(Optional::stream)
                            .toList();
                    return difference.isEmpty()
                            ? Uni.createFrom().voidItem()
                            : pulls.fromPeers(placement, needed)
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
    private <T> Uni<T> step(Placement placement, OpenReplicas.Work<T> work) {
        return disks.call(placement.target(), replica -> {
            try {
                return work.run(replica);
            } catch (IOException e) {
                throw replica.refs().damaged() ? new TryAgain() : new UncheckedIOException(e);
            }
        });
    }

    private static Map<RefName, Optional<Sha>> difference(Map<RefName, Sha> found, Map<RefName, Sha> wanted) {
        Map<RefName, Optional<Sha>> difference = new HashMap<>();
        found.keySet().stream()
                .filter(name -> !wanted.containsKey(name))
                .forEach(name -> difference.put(name, Optional.empty()));
        wanted.forEach((name, sha) -> {
            if (!sha.equals(found.get(name))) {
                difference.put(name, Optional.of(sha));
            }
        });
        return difference;
    }

    private static final class TryAgain extends Problem {
        TryAgain() {
            super(ErrorCode.UNAVAILABLE, "The rebuild must start again.", Map.of(), Duration.ZERO);
        }
    }
}

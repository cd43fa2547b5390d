package dev.holdfast.feature.recovery;

import static dev.holdfast.platform.async.Unis.block;

import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.refs.RefShards;
import dev.holdfast.disk.refs.RefStore;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.model.Version;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.pins.PinQueries;
import dev.holdfast.store.refs.GenerationsTable;
import dev.holdfast.store.refs.GenerationsTable.VersionStatus;
import dev.holdfast.store.refs.RefsTable;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;
import org.jspecify.annotations.Nullable;

/**
 * The changes to the catalog that make one copy the truth.
 *
 * @param copy the version in the copy's stamp
 * @param refs each ref that differs, as a change from the catalog's value to the copy's
 * @param lostPins written pins whose commits the copy lacks
 * @param foundPins commits that a copy which is ahead has keep-around refs for, and that the catalog does not have as written pins
 * @param head the copy's default branch, if the copy has that branch
 */
record AcceptDatalossPlan(
        Version copy,
        List<RefChange> refs,
        List<Sha> lostPins,
        List<Sha> foundPins,
        @Nullable String head) {

    /** Compares a replica with the catalog, on a worker thread. */
    @Singleton
    static class Planner {
        private final Database database;
        private final RefsTable refs;
        private final PinQueries pins;
        private final GenerationsTable generations;

        Planner(Database database, RefsTable refs, PinQueries pins, GenerationsTable generations) {
            this.database = database;
            this.refs = refs;
            this.pins = pins;
            this.generations = generations;
        }

        /**
         * Blocks. A pin survives if the copy has its commit. Extra keep-around refs become pins only if the copy is ahead. In a copy
         * that is merely behind, they belong to pins that have been released since.
         */
        AcceptDatalossPlan compare(OpenReplica replica) throws IOException {
            Stamp stamp = replica.stamp();
            RepositoryId id = stamp.id();
            boolean ahead = block(generations.statusOf(database, id, stamp.version())) == VersionStatus.NEVER_ISSUED;
            Map<RefName, Sha> onDisk = RefStore.values(replica.refs().asFound().values());
            List<Sha> lost = new ArrayList<>();
            List<Sha> found = new ArrayList<>();
            for (String shard : RefShards.KEEP_AROUND) {
                List<Sha> written = block(pins.written(database, id, shard, "", Integer.MAX_VALUE));
                lost.addAll(replica.objects().unindexed(written));
                if (ahead) {
                    Set<Sha> known = Set.copyOf(written);
                    replica.refs().withPrefix(RefName.KEEP_AROUND + shard).values().stream()
                            .filter(sha -> !known.contains(sha))
                            .sorted()
                            .forEach(found::add);
                }
            }
            List<RefsTable.Ref> recorded = block(refs.list(database, id, "", "", Integer.MAX_VALUE));
            return new AcceptDatalossPlan(
                    stamp.version(), difference(recorded, onDisk), lost, found, head(replica, onDisk.keySet()));
        }

        private static List<RefChange> difference(List<RefsTable.Ref> recorded, Map<RefName, Sha> onDisk) {
            Map<RefName, Sha> before =
                    recorded.stream().collect(Collectors.toMap(RefsTable.Ref::name, RefsTable.Ref::sha));
            return Stream.concat(before.keySet().stream(), onDisk.keySet().stream())
                    .distinct()
                    .filter(name -> !Objects.equals(before.get(name), onDisk.get(name)))
                    .sorted(Comparator.comparing(RefName::value))
                    .map(name -> new RefChange(name, before.get(name), onDisk.get(name)))
                    .toList();
        }

        private static @Nullable String head(OpenReplica replica, Set<RefName> existing) throws IOException {
            RefName target = new RefName(Objects.toString(replica.git().getFullBranch(), ""));
            return target.branch() && existing.contains(target)
                    ? target.value().substring(Constants.R_HEADS.length())
                    : null;
        }
    }
}

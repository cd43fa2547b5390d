package dev.holdfast.cluster;

import dev.holdfast.db.Database;
import dev.holdfast.pins.PinQueries;
import dev.holdfast.reflog.Generations;
import dev.holdfast.reflog.Generations.Standing;
import dev.holdfast.reflog.Refs;
import dev.holdfast.storage.LocalReplica;
import dev.holdfast.storage.RefChange;
import dev.holdfast.storage.RefName;
import dev.holdfast.storage.RefShards;
import dev.holdfast.storage.RefStore;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Sha;
import dev.holdfast.storage.Stamp;
import dev.holdfast.storage.Version;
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
 * How the catalog must change for one copy to be the truth.
 *
 * @param refs from the catalog's value to the copy's
 * @param lostPins written pins whose commits the copy lacks
 * @param foundPins keep-around refs of a copy that is ahead, which the catalog never heard of
 * @param head the copy's default branch, if it exists there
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
        private final Refs refs;
        private final PinQueries pins;
        private final Generations generations;

        Planner(Database database, Refs refs, PinQueries pins, Generations generations) {
            this.database = database;
            this.refs = refs;
            this.pins = pins;
            this.generations = generations;
        }

        /** Blocks. A pin survives wherever its commit does. One that the catalog saw released does not come back from a stale copy. */
        AcceptDatalossPlan compare(LocalReplica replica) throws IOException {
            Stamp stamp = replica.stamp();
            RepositoryId id = stamp.id();
            boolean ahead =
                    generations.standing(database, id, stamp.version()).await().indefinitely() == Standing.NEVER_ISSUED;
            Map<RefName, Sha> onDisk = RefStore.values(replica.refs().asFound().values());
            List<Sha> lost = new ArrayList<>();
            List<Sha> found = new ArrayList<>();
            for (String shard : RefShards.KEEP_AROUND) {
                List<Sha> written = pins.written(database, id, shard, "", Integer.MAX_VALUE)
                        .await()
                        .indefinitely();
                lost.addAll(replica.objects().lacking(written));
                if (ahead) {
                    Set<Sha> known = Set.copyOf(written);
                    replica.refs().withPrefix(RefName.KEEP_AROUND + shard).values().stream()
                            .filter(sha -> !known.contains(sha))
                            .sorted()
                            .forEach(found::add);
                }
            }
            List<Refs.Ref> recorded =
                    refs.list(database, id, "", "", Integer.MAX_VALUE).await().indefinitely();
            return new AcceptDatalossPlan(
                    stamp.version(), difference(recorded, onDisk), lost, found, head(replica, onDisk.keySet()));
        }

        private static List<RefChange> difference(List<Refs.Ref> recorded, Map<RefName, Sha> onDisk) {
            Map<RefName, Sha> before = recorded.stream().collect(Collectors.toMap(Refs.Ref::name, Refs.Ref::sha));
            return Stream.concat(before.keySet().stream(), onDisk.keySet().stream())
                    .distinct()
                    .filter(name -> !Objects.equals(before.get(name), onDisk.get(name)))
                    .sorted(Comparator.comparing(RefName::value))
                    .map(name -> new RefChange(name, before.get(name), onDisk.get(name)))
                    .toList();
        }

        private static @Nullable String head(LocalReplica replica, Set<RefName> existing) throws IOException {
            RefName target = new RefName(Objects.toString(replica.git().getFullBranch(), ""));
            return target.branch() && existing.contains(target)
                    ? target.value().substring(Constants.R_HEADS.length())
                    : null;
        }
    }
}

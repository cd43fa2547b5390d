package dev.holdfast.replication;

import dev.holdfast.disk.refs.RefShards;
import dev.holdfast.disk.refs.RefStore;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.pins.PinQueries;
import dev.holdfast.store.refs.RefsTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.RefDatabase;
import org.jspecify.annotations.Nullable;

/** Reads a repository's refs from PostgreSQL in slices: parts that are small enough to compare with a replica's refs in memory. */
@Singleton
public class RefSlices {
    private static final int MAX_UNSHARDED_PINS = 20_000;

    private final Database database;
    private final RefsTable refs;
    private final PinQueries pins;

    RefSlices(Database database, RefsTable refs, PinQueries pins) {
        this.database = database;
        this.refs = refs;
        this.pins = pins;
    }

    /** The keep-around refs that begin with {@code prefix}. If the prefix is null, all refs that are not keep-around refs. */
    public record Slice(@Nullable String prefix, Map<RefName, Sha> wanted) {
        Map<RefName, Sha> in(RefStore store) throws IOException {
            return prefix == null ? RefStore.values(store.asFound().values()) : store.withPrefix(prefix);
        }

        Map<RefName, Sha> in(RefDatabase files) throws IOException {
            return RefStore.values(
                    prefix == null
                            ? files.getRefsByPrefixWithExclusions(Constants.R_REFS, Set.of(RefName.KEEP_AROUND))
                            : files.getRefsByPrefix(prefix));
        }

        /** The refs to set, or to delete where the value is empty, to turn {@code found} into the wanted refs. */
        Map<RefName, Optional<Sha>> difference(Map<RefName, Sha> found) {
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
    }

    /** Each slice is read just before its step, so slices may be of different generations. */
    Uni<Void> each(RepositoryId id, Function<Slice, Uni<?>> step) {
        Function<String, Uni<?>> eachShard = shard -> pins.written(database, id, shard, "", Integer.MAX_VALUE)
                .map(shas -> keepAround(shard, shas))
                .call(step);
        return refs.list(database, id, "", "", Integer.MAX_VALUE)
                .map(all -> new Slice(
                        null, all.stream().collect(Collectors.toMap(RefsTable.Ref::name, RefsTable.Ref::sha))))
                .call(step)
                .chain(() -> pins.written(database, id, "", "", MAX_UNSHARDED_PINS))
                .chain(first -> first.size() < MAX_UNSHARDED_PINS
                        ? step.apply(keepAround("", first)).replaceWithVoid()
                        : Loops.each(RefShards.KEEP_AROUND, eachShard));
    }

    private static Slice keepAround(String shard, List<Sha> shas) {
        return new Slice(
                RefName.KEEP_AROUND + shard, shas.stream().collect(Collectors.toMap(RefName::keepAround, sha -> sha)));
    }
}

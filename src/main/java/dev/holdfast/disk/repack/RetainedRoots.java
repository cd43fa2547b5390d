package dev.holdfast.disk.repack;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.Retention;
import dev.holdfast.model.ReplicaState;
import java.io.IOException;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.io.function.IOStream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;

/**
 * The objects whose history a housekeeping run retains.
 *
 * @param defaultTip empty while the default branch does not exist
 */
record RetainedRoots(
        Set<ObjectId> all, Set<ObjectId> branchesAndTags, Optional<ObjectId> defaultTip, Retention retention) {
    /** Fails with {@link Damage} if the replica lacks an object that a ref or a written pin pointed at in the replica's generation. */
    static RetainedRoots read(OpenReplica replica, long generation, String defaultBranch, Retention.Source source)
            throws IOException {
        ObjectStore store = replica.objects();
        // PostgreSQL's refs count too, so that a replica which has silently lost refs still keeps their commits.
        Set<ObjectId> all = new HashSet<>();
        source.forEachRef((name, sha) -> all.add(sha.objectId()));
        Set<ObjectId> lacking = IOStream.of(all)
                .filter(root -> !store.packs().holds(root))
                .collect(Collectors.toCollection(HashSet::new));
        all.removeAll(lacking);
        source.writtenAfter(generation).forEach(sha -> lacking.remove(sha.objectId()));
        if (!lacking.isEmpty()) {
            String first = lacking.iterator().next().name();
            throw new Damage(
                    ReplicaState.CORRUPT, store.id(), "it lacks " + first + ", which a ref or a pin points at");
        }

        Retention retention = source.read(generation);
        all.addAll(store.present(retention.retained()));
        all.addAll(store.present(replica.writeHolds().tips()));
        Map<String, Ref> refs = replica.refs().visible();
        refs.values().forEach(ref -> all.add(ref.getObjectId()));
        Optional<Ref> defaultRef = Optional.ofNullable(refs.get(Constants.R_HEADS + defaultBranch));
        Set<ObjectId> branchesAndTags = refs.values().stream()
                .filter(ref -> ref.getName().startsWith(Constants.R_HEADS)
                        || ref.getName().startsWith(Constants.R_TAGS))
                .map(Ref::getObjectId)
                .collect(Collectors.toSet());
        return new RetainedRoots(all, branchesAndTags, defaultRef.map(Ref::getObjectId), retention);
    }
}

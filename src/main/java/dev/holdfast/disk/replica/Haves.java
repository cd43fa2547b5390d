package dev.holdfast.disk.replica;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.graph.History;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Ref;

/** The <i>haves</i> of a replica: some objects that it stores, from which a sender can tell what it need not send. Every method blocks. */
public final class Haves {
    private static final int MAX_REFS = 1000;
    private static final int MAX_DISTANCE = 20_000;
    private static final int DISTANCE_PER_GAP = 32;

    private Haves() {}

    /** The haves for another replica of the same repository: some ref targets that are stored here. */
    public static List<Sha> forPeer(OpenReplica replica) throws IOException {
        return replica.objects().present(someTargets(replica.refs().asFound())).stream()
                .map(Sha::of)
                .toList();
    }

    /**
     * As {@link #forPeer}, for a read that borrows from another repository in one request. A fork that has fallen behind knows none of the
     * refs' targets, and would send the whole history. So it is also told of the tip's first parents, with gaps that grow with distance.
     */
    public static List<Sha> forFork(OpenReplica replica, ObjectId tip) throws IOException {
        ObjectStore store = replica.objects();
        List<Sha> haves = new ArrayList<>(forPeer(replica));
        try (ObjectReader reader = store.unmeteredReader()) {
            History commits = store.history().open(reader, store.memory(), () -> {});
            int[] next = reader.has(tip) ? new int[] {commits.commit(tip)} : new int[0];
            int nextNamed = 0;
            for (int distance = 0; next.length > 0 && distance < MAX_DISTANCE; distance++) {
                if (distance == nextNamed) {
                    haves.add(Sha.of(commits.id(next[0])));
                    nextNamed += 1 + distance / DISTANCE_PER_GAP;
                }
                next = commits.parents(next[0]);
            }
        }
        return haves;
    }

    static List<Sha> someTargets(Map<String, Ref> refs) {
        return refs.values().stream()
                .limit(MAX_REFS)
                .map(ref -> Sha.of(requireNonNull(ref.getObjectId())))
                .toList();
    }
}

package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.ignoringFailure;

import dev.holdfast.disk.pack.ObjectLinks;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Loops;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.Supplier;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * Finds where the history that is to be copied from a fork meets what this node's replica has. The replica's refs alone do not tell: it may
 * have that history through a pin, or on a branch whose tip the fork has never seen.
 *
 * <p>The fork lists the nearest ancestors, and this node looks them up. The first rounds list only a few. The search only makes a
 * copy smaller, so it settles for what it has found if it fails or grows long.
 */
@Singleton
public class CommonAncestors implements Storage.CallHandler<CommonAncestors.ListParents, CommonAncestors.Parents> {
    private static final int FIRST_ROUND = 32;
    private static final int GROWTH = 4;
    private static final int LARGEST_ROUND = 8192;
    private static final int MAX_COMMITS = 100_000;

    private final ClusterStorage storages;
    private final LocalReplicas localReplicas;

    CommonAncestors(ClusterStorage storages, LocalReplicas localReplicas) {
        this.storages = storages;
        this.localReplicas = localReplicas;
    }

    /** Asks a replica for the parents of up to {@code limit} commits: those named, and then their nearest ancestors. */
    @Storage.WireName("ListParents")
    public record ListParents(ReplicaTarget target, List<Sha> from, int limit) implements Storage.Call<Parents> {}

    /** Commits in the order in which a breadth-first walk meets them. */
    public record Parents(List<WithParents> commits) {}

    /** A commit and its parents, or a tag and the commit or tag that it names. Any other object has none, nor has one that is absent. */
    public record WithParents(Sha sha, List<Sha> parents) {}

    /** Damage is not reported here, because the copy that follows meets it too. */
    @Override
    public Uni<Parents> handle(ListParents call) {
        return localReplicas.attempt(call.target(), replica -> list(replica.objects(), call));
    }

    /** Returns ancestors of the {@code wants} that the replica {@code into} has. Never fails. */
    Uni<List<Sha>> find(String node, ReplicaTarget source, ReplicaTarget into, List<Sha> wants) {
        Search search = new Search(wants);
        Supplier<Uni<? extends Boolean>> round = () -> storages.of(node)
                .call(search.nextQuestion(source))
                .chain(listed -> localReplicas.attempt(into, replica -> search.follow(listed, replica.objects())));
        return ignoringFailure(Loops.repeatWhile(round, goesOn -> goesOn)).map(ended -> List.copyOf(search.common));
    }

    private static Parents list(ObjectStore store, ListParents call) throws IOException {
        List<WithParents> commits = new ArrayList<>();
        Set<Sha> met = new HashSet<>(call.from());
        Queue<Sha> unread = new ArrayDeque<>(call.from());
        try (ObjectReader reader = store.reader()) {
            while (!unread.isEmpty() && commits.size() < call.limit()) {
                Sha next = unread.remove();
                List<Sha> parents = reader.has(next.objectId()) ? parents(reader.open(next.objectId())) : List.of();
                commits.add(new WithParents(next, parents));
                parents.stream().filter(met::add).forEach(unread::add);
            }
        }
        return new Parents(commits);
    }

    private static List<Sha> parents(ObjectLoader object) throws IOException {
        List<Sha> parents = new ArrayList<>();
        if (isHistory(object.getType())) {
            ObjectLinks.visit(object.getType(), object.getCachedBytes(Integer.MAX_VALUE), (id, type) -> {
                if (isHistory(type)) {
                    parents.add(Sha.of(id));
                }
            });
        }
        return parents;
    }

    private static boolean isHistory(int type) {
        return type == Constants.OBJ_COMMIT || type == Constants.OBJ_TAG;
    }

    /** One search. Its rounds run one after the other. */
    private static final class Search {
        final Set<Sha> common = new LinkedHashSet<>();
        final Set<Sha> met;

        /** The commits that the replica lacks, and whose parents are not known yet. */
        final Set<Sha> open;

        int limit = FIRST_ROUND;

        Search(List<Sha> wants) {
            this.met = new HashSet<>(wants);
            this.open = new LinkedHashSet<>(wants);
        }

        ListParents nextQuestion(ReplicaTarget source) {
            return new ListParents(source, open.stream().limit(limit).toList(), limit);
        }

        /** Returns whether another round is due. */
        boolean follow(Parents listed, ObjectStore store) throws IOException {
            for (WithParents commit : listed.commits()) {
                if (open.remove(commit.sha())) {
                    for (Sha parent : commit.parents()) {
                        if (met.add(parent)) {
                            (store.packs().holds(parent.objectId()) ? common : open).add(parent);
                        }
                    }
                }
            }
            limit = Math.min(LARGEST_ROUND, limit * GROWTH);
            return !open.isEmpty() && !listed.commits().isEmpty() && met.size() < MAX_COMMITS;
        }
    }
}

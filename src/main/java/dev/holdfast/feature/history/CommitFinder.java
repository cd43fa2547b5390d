package dev.holdfast.feature.history;

import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.replication.FreshReplicas;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.eclipse.jgit.lib.AbbreviatedObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;

/** Finds commits on a replica by their IDs or abbreviations, and peels tags on the way. */
@Singleton
public class CommitFinder implements Storage.CallHandler<CommitFinder.FindCommits, CommitFinder.FoundCommits> {
    private final FreshReplicas freshReplicas;

    CommitFinder(FreshReplicas freshReplicas) {
        this.freshReplicas = freshReplicas;
    }

    /** A revision, and the digits that its object's ID begins with. These may be all 40. */
    public record Wanted(Revision revision, String idPrefix) {}

    @Storage.WireName("FindCommits")
    public record FindCommits(ReplicaTarget target, List<Wanted> wanted) implements Storage.Call<FoundCommits> {}

    /** One commit for each revision, in the same order. */
    public record FoundCommits(List<Sha> commits) {}

    @Override
    public Uni<FoundCommits> handle(FindCommits call) {
        return freshReplicas.call(call.target(), replica -> {
            try (ObjectReader reader = replica.objects().reader();
                    RevWalk walk = new RevWalk(reader)) {
                List<Sha> commits = new ArrayList<>();
                for (Wanted wanted : call.wanted()) {
                    commits.add(find(replica.objects(), walk, wanted));
                }
                return new FoundCommits(commits);
            }
        });
    }

    /**
     * Fails with {@code not_found} unless the object is here. An earlier call may have found the object, but it can have been pruned
     * since, and that is no damage.
     */
    public static ObjectId require(ObjectStore objects, Sha object) throws IOException {
        if (!objects.absent(List.of(object)).isEmpty()) {
            throw ErrorCode.NOT_FOUND.because("Repository " + objects.id() + " has no object " + object + ".");
        }
        return object.objectId();
    }

    /** As in Git, an abbreviation is unique if only one of its objects leads to a commit. */
    private static Sha find(ObjectStore objects, RevWalk walk, Wanted wanted) throws IOException {
        List<Sha> commits = new ArrayList<>();
        for (Sha object : candidates(objects, wanted.idPrefix())) {
            if (walk.peel(walk.parseAny(object.objectId())) instanceof RevCommit commit) {
                commits.add(Sha.of(commit));
            }
        }
        Revision revision = wanted.revision();
        if (commits.size() > 1) {
            throw Input.invalid(revision.field(), "abbreviates " + commits.size() + " objects. Give more digits");
        }
        if (commits.isEmpty()) {
            String named =
                    revision.text().equalsIgnoreCase(wanted.idPrefix()) ? "" : ", which " + revision.text() + " names";
            throw ErrorCode.NOT_FOUND
                    .because("Repository " + objects.id() + " has no commit " + wanted.idPrefix() + named + ".")
                    .with("field", revision.field());
        }
        return commits.get(0);
    }

    private static List<Sha> candidates(ObjectStore objects, String idPrefix) throws IOException {
        Optional<Sha> whole = Sha.parse(idPrefix);
        if (whole.isEmpty()) {
            return objects.packs().abbreviatedAs(AbbreviatedObjectId.fromString(idPrefix)).stream()
                    .map(Sha::of)
                    .toList();
        }
        List<Sha> object = List.of(whole.get());
        return objects.absent(object).isEmpty() ? object : List.of();
    }
}

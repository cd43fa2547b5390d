package dev.holdfast.feature.history.files;

import dev.holdfast.feature.history.CommitFinder;
import dev.holdfast.feature.history.TreeEntry;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.FreshReplicas;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;

/** Finds what a commit has at a path, on a replica. Symbolic links are never followed. */
@Singleton
public class PathHandler implements Storage.CallHandler<PathHandler.FindPath, TreeEntry> {
    private final FreshReplicas freshReplicas;

    PathHandler(FreshReplicas freshReplicas) {
        this.freshReplicas = freshReplicas;
    }

    @Storage.WireName("FindPath")
    public record FindPath(ReplicaTarget target, Sha commit, TreePath path) implements Storage.Call<TreeEntry> {}

    @Override
    public Uni<TreeEntry> handle(FindPath call) {
        return freshReplicas.call(call.target(), replica -> {
            try (RevWalk walk = new RevWalk(replica.git())) {
                ObjectReader reader = walk.getObjectReader();
                RevCommit commit = walk.parseCommit(CommitFinder.require(replica.objects(), call.commit()));
                Trees.Entry found = Trees.require(reader, call.commit(), commit.getTree(), call.path());
                return TreeEntry.of(reader, call.path().bytes(), found.mode(), found.id());
            }
        });
    }
}

package dev.holdfast.feature.history;

import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.ObjectType;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.replication.FreshReplicas;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.List;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;

/** Reads one commit on a replica. */
@Singleton
public class CommitHandler implements Storage.CallHandler<CommitHandler.ReadCommit, CommitView> {
    private final FreshReplicas freshReplicas;

    CommitHandler(FreshReplicas freshReplicas) {
        this.freshReplicas = freshReplicas;
    }

    @Storage.WireName("ReadCommit")
    public record ReadCommit(ReplicaTarget target, Sha sha) implements Storage.Call<CommitView> {}

    @Override
    public Uni<CommitView> handle(ReadCommit call) {
        return freshReplicas.call(call.target(), replica -> {
            try (RevWalk walk = new RevWalk(replica.git())) {
                return CommitView.of(parse(replica, walk, call.sha()));
            }
        });
    }

    /** Reads a commit. The failure {@code not_found} means that the replica is intact and has no such commit. */
    public static RevCommit parse(OpenReplica replica, RevWalk walk, Sha sha) throws IOException {
        if (replica.objects().find(List.of(sha)).get(sha) != ObjectType.COMMIT) {
            throw ErrorCode.NOT_FOUND.because("Repository " + replica.stamp().id() + " has no commit " + sha + ".");
        }
        return walk.parseCommit(sha.objectId());
    }
}

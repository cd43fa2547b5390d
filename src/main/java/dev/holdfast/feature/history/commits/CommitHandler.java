package dev.holdfast.feature.history.commits;

import dev.holdfast.feature.history.CommitFinder;
import dev.holdfast.feature.history.CommitView;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.FreshReplicas;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.eclipse.jgit.lib.ObjectReader;

/** Reads one commit on a replica. */
@Singleton
public class CommitHandler implements Storage.CallHandler<CommitHandler.ReadCommit, CommitView> {
    private final FreshReplicas freshReplicas;

    CommitHandler(FreshReplicas freshReplicas) {
        this.freshReplicas = freshReplicas;
    }

    @Storage.WireName("ReadCommitWithSignature")
    public record ReadCommit(ReplicaTarget target, Sha sha) implements Storage.Call<CommitView> {}

    @Override
    public Uni<CommitView> handle(ReadCommit call) {
        return freshReplicas.call(call.target(), replica -> {
            try (ObjectReader reader = replica.objects().reader()) {
                return CommitView.read(reader, CommitFinder.require(replica.objects(), call.sha()));
            }
        });
    }
}

package dev.holdfast.browse;

import dev.holdfast.problem.ErrorCode;
import dev.holdfast.replicas.Serving;
import dev.holdfast.storage.LocalReplica;
import dev.holdfast.storage.ObjectType;
import dev.holdfast.storage.Sha;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Target;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.List;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;

/** Reads one commit on a replica. */
@Singleton
public class CommitReading implements Storage.CallHandler<CommitReading.ReadCommit, CommitView> {
    private final Serving serving;

    CommitReading(Serving serving) {
        this.serving = serving;
    }

    @Storage.WireName("ReadCommit")
    public record ReadCommit(Target target, Sha sha) implements Storage.Call<CommitView> {
        @Override
        public Class<CommitView> answerType() {
            return CommitView.class;
        }
    }

    @Override
    public Class<ReadCommit> type() {
        return ReadCommit.class;
    }

    @Override
    public Uni<CommitView> handle(ReadCommit call) {
        return serving.call(call.target(), replica -> {
            try (RevWalk walk = new RevWalk(replica.git())) {
                return CommitView.of(parse(replica, walk, call.sha()));
            }
        });
    }

    /** Fails with {@code not_found} only if the replica is intact and has no such commit. */
    static RevCommit parse(LocalReplica replica, RevWalk walk, Sha sha) throws IOException {
        if (replica.objects().find(List.of(sha)).get(sha) != ObjectType.COMMIT) {
            throw ErrorCode.NOT_FOUND.because("Repository " + replica.stamp().id() + " has no commit " + sha + ".");
        }
        return walk.parseCommit(sha.objectId());
    }
}

package dev.holdfast.feature.history.diff;

import static dev.holdfast.feature.history.CommitHandler.parse;

import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.FreshReplicas;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.RevWalk;
import org.jspecify.annotations.Nullable;

/** Streams the diff between two commits from a replica. A diff that exceeds a limit is refused before its first byte. */
@Singleton
public class DiffHandler implements Storage.TransferHandler<DiffHandler.Diff> {
    private final FreshReplicas freshReplicas;

    DiffHandler(FreshReplicas freshReplicas) {
        this.freshReplicas = freshReplicas;
    }

    /** What to compare. A null {@code from} stands for the empty tree. */
    public record Options(@Nullable Sha from, Sha to, TreePath path, int context) {}

    @Storage.WireName("Diff")
    public record Diff(ReplicaTarget target, Options options) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(Diff transfer, Multi<Buffer> input) {
        Options options = transfer.options();
        return freshReplicas.stream(transfer.target(), input, (replica, in, out) -> write(replica, options, out));
    }

    private static void write(OpenReplica replica, Options options, OutputStream out) throws IOException {
        try (RevWalk walk = new RevWalk(replica.git())) {
            ObjectReader reader = walk.getObjectReader();
            Sha base = options.from();
            ObjectId from = base == null ? null : parse(replica, walk, base).getTree();
            ObjectId to = parse(replica, walk, options.to()).getTree();
            List<FileChange> changes = ChangedFiles.between(reader, from, to, options.path());
            List<FileChange> withRenames = RenameFinder.find(reader, changes);
            new PatchWriter(reader, replica.objects().memory(), options.context(), out).write(withRenames);
        }
    }
}

package dev.holdfast.browse;

import dev.holdfast.replicas.Serving;
import dev.holdfast.storage.LocalReplica;
import dev.holdfast.storage.Sha;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Target;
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

/** Streams the diff between two commits from a replica. Whatever is past a limit is refused before the first byte. */
@Singleton
public class Diffing implements Storage.TransferHandler<Diffing.Diff> {
    private final Serving serving;

    Diffing(Serving serving) {
        this.serving = serving;
    }

    /**
     * What to compare.
     *
     * @param from null for an empty tree
     */
    public record Options(@Nullable Sha from, Sha to, TreePath path, int context) {}

    @Storage.WireName("Diff")
    public record Diff(Target target, Options options) implements Storage.Transfer {}

    @Override
    public Class<Diff> type() {
        return Diff.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(Diff transfer, Multi<Buffer> input) {
        return serving.stream(transfer.target(), input, (replica, in, out) -> write(replica, transfer.options(), out));
    }

    private static void write(LocalReplica replica, Options options, OutputStream out) throws IOException {
        try (RevWalk walk = new RevWalk(replica.git())) {
            ObjectReader reader = walk.getObjectReader();
            ObjectId from = options.from() == null
                    ? null
                    : CommitReading.parse(replica, walk, options.from()).getTree();
            ObjectId to = CommitReading.parse(replica, walk, options.to()).getTree();
            List<FileChange> changes = Renames.find(reader, ChangedFiles.between(reader, from, to, options.path()));
            new Patch(reader, replica.objects().memory(), options.context(), out).write(changes);
        }
    }
}

package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/** Streams the diff between two commits from a replica. A diff that exceeds a limit is refused before its first byte. */
@Singleton
public class DiffHandler implements Storage.TransferHandler<DiffHandler.Diff> {
    private final ReadRunner reads;

    DiffHandler(ReadRunner reads) {
        this.reads = reads;
    }

    /** What to compare. A null {@code from} stands for the empty tree. */
    public record Options(@Nullable Sha from, Sha to, TreePath path, int context) {}

    @Storage.WireName("Diff")
    public record Diff(ReplicaTarget target, Options options) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(Diff transfer, Multi<Buffer> input) {
        Options options = transfer.options();
        return reads.stream(transfer.target(), input, (read, out) -> write(read, options, out));
    }

    private static void write(ReadContext read, Options options, OutputStream out) throws IOException {
        Sha base = options.from();
        ObjectId from = base == null ? null : read.tree(base);
        List<FileChange> changes = ChangedFiles.between(read.reader(), from, read.tree(options.to()), options.path());
        List<FileChange> withRenames = RenameFinder.find(read.reader(), changes);
        new PatchWriter(read.reader(), read.memory(), options.context(), out).write(withRenames);
    }
}

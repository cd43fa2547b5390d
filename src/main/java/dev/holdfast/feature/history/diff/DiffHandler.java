package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.Storage;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;

/** Streams the diff between two commits from a replica. A diff that exceeds a limit is refused before its first byte. */
@Singleton
public class DiffHandler implements Storage.TransferHandler<DiffHandler.ReadDiff> {
    private static final int MAX_FILES = 10_000;

    private final ReadRunner reads;

    DiffHandler(ReadRunner reads) {
        this.reads = reads;
    }

    @Storage.WireName("ReadDiff")
    public record ReadDiff(ReplicaTarget target, DiffRange range, int context, boolean ignoreWhitespace)
            implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(ReadDiff diff, Multi<Buffer> input) {
        return reads.stream(diff.target(), input, (read, out) -> {
            try (FileComparer files = new FileComparer(read, diff.context(), diff.ignoreWhitespace())) {
                DiffRange range = diff.range();
                new PatchWriter(read, files, out)
                        .write(ChangeList.find(
                                read, range.oldTree(read), read.tree(range.to()), range.path(), MAX_FILES));
            }
        });
    }
}

package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.Storage;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;

/** Reads one page of the files that differ between two commits. */
@Singleton
public class ChangesHandler implements Storage.TransferHandler<ChangesHandler.ListChanges> {
    private final ReadRunner reads;

    ChangesHandler(ReadRunner reads) {
        this.reads = reads;
    }

    @Storage.WireName("ListChanges")
    public record ListChanges(
            ReplicaTarget target, DiffRange range, boolean ignoreWhitespace, boolean patch, long offset, int limit)
            implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(ListChanges list, Multi<Buffer> input) {
        return reads.answer(list.target(), input, read -> page(read, list));
    }

    private static ChangePage page(ReadContext read, ListChanges list) throws IOException {
        DiffRange range = list.range();
        return ChangeList.between(read, range.oldTree(read), read.tree(range.to()), range.path())
                .page(list.ignoreWhitespace(), list.patch(), list.offset(), list.limit());
    }
}

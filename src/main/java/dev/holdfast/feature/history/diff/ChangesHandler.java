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
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads one page of the files that differ between two commits. Each page finds all changes and renames anew, with the same result, and then
 * compares only its own files line by line. So a place in that list is a stable cursor.
 */
@Singleton
public class ChangesHandler implements Storage.TransferHandler<ChangesHandler.ListChanges> {
    /** A page ends early once it has read this much of files. */
    private static final long MAX_READ_BYTES = 128 << 20;

    /** A page also ends early once it has this much JSON. */
    private static final long MAX_PAGE_BYTES = 4 << 20;

    /** A page is held as objects, as the replica's JSON and as the client's JSON. */
    private static final int COPIES_OF_PAGE = 4;

    private final ReadRunner reads;

    ChangesHandler(ReadRunner reads) {
        this.reads = reads;
    }

    @Storage.WireName("ListChanges")
    public record ListChanges(
            ReplicaTarget target, DiffRange range, boolean ignoreWhitespace, boolean patch, long offset, int limit)
            implements Storage.Transfer {}

    /** {@code next} is the offset of the next page, or null on the last. */
    public record ChangePage(List<ChangeView> changes, @Nullable Integer next) {}

    @Override
    public Uni<Multi<Buffer>> open(ListChanges list, Multi<Buffer> input) {
        return reads.answer(list.target(), input, read -> page(read, list));
    }

    private static ChangePage page(ReadContext read, ListChanges list) throws IOException {
        List<FileChange> changes = list.range().changes(read, ChangedFiles.MAX_FILES);
        List<ChangeView> shown = new ArrayList<>();
        int next = (int) Math.min(list.offset(), changes.size());
        long pageBytes = 0;
        try (FileComparer files = new FileComparer(read, FileComparer.USUAL_CONTEXT, list.ignoreWhitespace())) {
            while (next < changes.size()
                    && shown.size() < list.limit()
                    && pageBytes < MAX_PAGE_BYTES
                    && files.bytesRead() < MAX_READ_BYTES) {
                FileChange change = changes.get(next++);
                FileDiff diff = files.compare(change);
                if (!diff.hides(change)) {
                    ChangeView view = ChangeView.of(change, diff, list.patch());
                    long bytes = view.jsonBytes();
                    read.memory().take(COPIES_OF_PAGE * bytes);
                    pageBytes += bytes;
                    shown.add(view);
                }
            }
        }
        return new ChangePage(shown, next < changes.size() ? next : null);
    }
}

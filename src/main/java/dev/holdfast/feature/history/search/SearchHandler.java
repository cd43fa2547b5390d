package dev.holdfast.feature.history.search;

import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds one page of a search's hits on a replica. */
@Singleton
public class SearchHandler implements Storage.TransferHandler<SearchHandler.Search> {
    private final ReadRunner reads;
    private final DiskWorkers workers;

    SearchHandler(ReadRunner reads, DiskWorkers workers) {
        this.workers = workers;
        this.reads = reads;
    }

    /** The position is empty, or the {@code next} of the page before. */
    @Storage.WireName("Search")
    public record Search(ReplicaTarget target, Sha commit, TreePath path, SearchQuery query, String position, int limit)
            implements Storage.Transfer {}

    /** {@code next} is null on the last page. */
    public record SearchPage(List<SearchHit> hits, @Nullable String next) {}

    @Override
    public Uni<Multi<Buffer>> open(Search search, Multi<Buffer> input) {
        return reads.answer(search.target(), input, read -> new TreeSearch(read, search, workers::assist).page());
    }
}

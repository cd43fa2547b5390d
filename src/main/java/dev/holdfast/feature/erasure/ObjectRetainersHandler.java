package dev.holdfast.feature.erasure;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.feature.history.retainers.RetainerSearch;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs a {@link RetainerSearch} for an object of any type, on this node's replica as it is. */
@Singleton
public class ObjectRetainersHandler implements Storage.TransferHandler<ObjectRetainersHandler.FindObjectRetainers> {
    private final ReadRunner reads;
    private final RetainerSearch search;

    ObjectRetainersHandler(ReadRunner reads, RetainerSearch search) {
        this.reads = reads;
        this.search = search;
    }

    /**
     * Asks for the {@link Retainers}, with up to {@code limit} items in each list.
     *
     * @param visible the repositories whose pins the caller may see, or null for all
     */
    @Storage.WireName("FindObjectRetainers")
    public record FindObjectRetainers(
            ReplicaTarget target, Sha object, @Nullable Set<RepositoryId> visible, int limit)
            implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(FindObjectRetainers request, Multi<Buffer> input) {
        ReplicaTarget target = request.target();
        return just(reads.answerAsItIs(
                RetainerSearch.TIME_LIMIT,
                target,
                input,
                read -> search.firstPage(read, target, request.object(), request.visible(), request.limit())));
    }
}

package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ResolvedRead;
import dev.holdfast.peer.Storage;
import io.smallrye.mutiny.Uni;
import java.util.List;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** A page of a {@link ChangeList}. {@code next} is the offset of the next page, or null on the last. */
public record ChangePage(List<ChangeView> changes, @Nullable Integer next) {
    /** Answers a client with the page that a replica gives for this request. */
    public static Uni<RestResponse<List<ChangeView>>> answer(ResolvedRead read, Storage.Transfer request) {
        return read.unlessCached(
                () -> read.result(request, ChangePage.class).map(found -> read.page(found.changes(), found.next())));
    }
}

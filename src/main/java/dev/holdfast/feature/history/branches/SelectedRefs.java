package dev.holdfast.feature.history.branches;

import dev.holdfast.feature.history.ContentResponses;
import dev.holdfast.feature.history.ResolvedRead;
import dev.holdfast.model.Sha;
import dev.holdfast.store.refs.RefsTable;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.function.Supplier;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/**
 * The refs that one answer describes.
 *
 * @param read its placement was read after the refs, so its replicas have their objects
 * @param more whether further refs follow in the list
 */
record SelectedRefs(RefQuery query, ResolvedRead read, List<Entry> entries, boolean more) {
    /** A ref with its {@link RefPosition#date}. Only a ref of an earlier time can have been {@code pruned}. */
    record Entry(RefsTable.Ref ref, long date, boolean pruned) {
        RefPosition position() {
            return new RefPosition(date, ref.name().value());
        }
    }

    List<RefsTable.Ref> refs() {
        return entries.stream().map(Entry::ref).toList();
    }

    /** Answers 304 if the client has the answer already. Refs that are not on this page do not change its ETag. */
    <T> Uni<RestResponse<T>> unlessCached(Supplier<Uni<RestResponse<T>>> answer) {
        String determinant = read.commits() + read.http().request().uri() + entries + more;
        return ContentResponses.unlessCached(read.http(), ContentResponses.weakEtag(determinant), answer);
    }

    /** The answer for a page. The items describe the first refs, which may be fewer than all. */
    <T> RestResponse<List<T>> page(List<T> items) {
        boolean continues = more || items.size() < entries.size();
        return read.page(
                items, continues ? entries.get(items.size() - 1).position().key(query) : null);
    }

    /** Names the commit of a single branch or tag in the answer's header. */
    void nameCommit(@Nullable Sha commit) {
        if (commit != null) {
            read.http().response().putHeader("Holdfast-Commit", commit.hex());
        }
    }
}

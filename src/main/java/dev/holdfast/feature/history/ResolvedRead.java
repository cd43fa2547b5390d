package dev.holdfast.feature.history;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.http.Cursors;
import dev.holdfast.platform.http.Page;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Placement;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.function.Supplier;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/**
 * A read whose revisions have become commits, with the ways to ask a replica and to answer the client.
 *
 * @param commits one for each revision, in the same order
 * @param position where the page before ended, as it was given to {@link #page}. Empty on the first page
 */
public record ResolvedRead(
        RoutingContext http, ReadRouter router, Placement placement, List<Sha> commits, String position) {
    /** The commit of the first revision. */
    public Sha commit() {
        return commits.get(0);
    }

    public ReplicaTarget target() {
        return placement.target();
    }

    /** The {@link #position} of a list whose items are counted. */
    public long offset() {
        if (!position.matches("\\d{0,18}")) {
            throw Page.badCursor();
        }
        return position.isEmpty() ? 0 : Long.parseLong(position);
    }

    public <T> Uni<T> call(Storage.Call<T> call) {
        return router.call(placement, call);
    }

    /** Runs a transfer whose handler uses {@link ReadRunner#answer}. */
    public <T> Uni<T> result(Storage.Transfer transfer, Class<T> type) {
        return router.result(placement, transfer, type);
    }

    /** Runs a transfer whose handler uses {@link ReadRunner#stream}, and sends its output to the client. */
    public <T> Uni<RestResponse<T>> stream(Storage.Transfer transfer, String mediaType, @Nullable Long length) {
        return ContentResponses.stream(http, mediaType, length, router.output(placement, transfer));
    }

    /** Answers 304 if the client has the answer already. It is for an answer that depends only on the URL and the commits. */
    public <T> Uni<RestResponse<T>> unlessCached(Supplier<Uni<RestResponse<T>>> answer) {
        return ContentResponses.unlessCached(
                http, ContentResponses.weakEtag(commits + http.request().uri()), answer);
    }

    /** The answer for one page. If {@code next} is not null, it links to a page that gets it as its {@link #position}. */
    public <T> RestResponse<T> page(T items, @Nullable Object next) {
        return next == null
                ? RestResponse.ok(items)
                : Cursors.continued(http.request(), items, RevisionResolver.cursorKey(commits, next.toString()));
    }

    void nameCommit() {
        if (!commits.isEmpty()) {
            http.response().putHeader("Holdfast-Commit", commit().hex());
        }
    }
}

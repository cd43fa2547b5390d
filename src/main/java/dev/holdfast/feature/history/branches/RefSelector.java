package dev.holdfast.feature.history.branches;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.ResolvedRead;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.branches.SelectedRefs.Entry;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.Page;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.refs.RefLookup;
import dev.holdfast.store.refs.RefsTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the branches or tags that an answer describes. It always reads refs from PostgreSQL before it reads the placement, for the
 * reason that {@link RevisionResolver} gives.
 *
 * <p>A page by name is one range of an index. A page by date needs the date of every ref with the prefix, which only a replica knows. So
 * the refs are read in batches, and only the best page so far is held.
 */
@Singleton
class RefSelector {
    private static final int BATCH = 4000;

    /** The number of slashes in {@code /api/v1/repositories/7/branches/}. */
    private static final int SLASHES_BEFORE_NAME = 6;

    private final RevisionResolver revisions;
    private final RefLookup refs;
    private final Catalog catalog;
    private final Duration timeout;

    RefSelector(RevisionResolver revisions, RefLookup refs, Catalog catalog, Settings settings) {
        this.revisions = revisions;
        this.refs = refs;
        this.catalog = catalog;
        this.timeout = settings.storage().readTimeout();
    }

    /** One page of a list. Its later pages resolve {@code others} to the same commits. */
    Uni<SelectedRefs> page(ReadRequest request, RefQuery query, Page page, List<Revision> others) {
        int fetch = page.fetch();
        return revisions.resolvePage(request, page.after(), others).chain(read -> {
            RefPosition after = read.position().isEmpty() ? null : RefPosition.parse(read.position(), query);
            Uni<List<Entry>> found = query.order() == RefQuery.Order.NAME
                    ? byName(read, query, after, fetch)
                    : byDate(read, query, after, fetch);
            return found.chain(entries -> select(read, query, entries, fetch - 1));
        });
    }

    /** The ref that the URL's path names. The name is read from the raw URL, because Jakarta REST cuts it at a semicolon. */
    Uni<SelectedRefs> one(ReadRequest request, RefKind kind, List<Revision> others) {
        String encoded = request.http().normalizedPath().split("/", SLASHES_BEFORE_NAME + 1)[SLASHES_BEFORE_NAME];
        String name = Input.line("name", TreePath.decode(encoded).text(), RefName.MAX_BYTES);
        RefQuery query = RefQuery.parse(request, kind, name, null);
        return revisions
                .resolvePage(request, "", others)
                .chain(read -> find(query, name)
                        .chain(ref -> undated(read, query, List.of(ref)))
                        .chain(entries -> select(read, query, entries, 1)));
    }

    private Uni<RefsTable.Ref> find(RefQuery query, String shortName) {
        String name = query.kind().fullName(shortName);
        return refs.values(query.id(), List.of(name), query.at()).map(values -> {
            Sha sha = values.get(name);
            if (sha == null) {
                throw ErrorCode.NOT_FOUND
                        .because("Repository " + query.id() + " has no " + EnumLabels.of(query.kind()) + " " + shortName
                                + ".")
                        .with("field", "name");
            }
            return new RefsTable.Ref(new RefName(name), sha);
        });
    }

    private Uni<List<Entry>> byName(ResolvedRead read, RefQuery query, @Nullable RefPosition after, int count) {
        return refs.list(query.id(), query.prefix(), after == null ? "" : after.name(), count, query.at())
                .chain(found -> undated(read, query, found));
    }

    private Uni<List<Entry>> byDate(ResolvedRead read, RefQuery query, @Nullable RefPosition after, int count) {
        List<Entry> best = new ArrayList<>();
        Uni<Void> scan = Loops.pages(
                afterName -> refs.list(query.id(), query.prefix(), afterName, BATCH, query.at()),
                RefsTable.Ref::name,
                batch -> dated(read, query, batch).invoke(entries -> keepBest(best, entries, after, count)));
        return scan.ifNoItem().after(timeout).failWith(this::tooSlow).replaceWith(best);
    }

    private static void keepBest(List<Entry> best, List<Entry> batch, @Nullable RefPosition after, int count) {
        RefPosition worst = best.size() < count ? null : best.get(count - 1).position();
        for (Entry entry : batch) {
            RefPosition position = entry.position();
            if ((after == null || position.compareTo(after) > 0) && (worst == null || position.compareTo(worst) < 0)) {
                best.add(entry);
            }
        }
        best.sort(Comparator.comparing(Entry::position));
        best.subList(Math.min(count, best.size()), best.size()).clear();
    }

    /** The objects of an earlier time may have been pruned, which changes the answer. So the ETag needs a replica's word on them. */
    private Uni<List<Entry>> undated(ResolvedRead read, RefQuery query, List<RefsTable.Ref> found) {
        if (query.at() == null || found.isEmpty()) {
            return just(found.stream().map(ref -> new Entry(ref, 0, false)).toList());
        }
        return dated(read, query, found)
                .map(entries -> entries.stream()
                        .map(entry -> new Entry(entry.ref(), 0, entry.pruned()))
                        .toList());
    }

    private Uni<List<Entry>> dated(ResolvedRead read, RefQuery query, List<RefsTable.Ref> found) {
        List<Sha> objects = found.stream().map(RefsTable.Ref::sha).toList();
        return placedAnew(read)
                .chain(fresh -> fresh.result(
                        new RefDatesHandler.ReadRefDates(fresh.target(), query.kind(), objects),
                        RefDatesHandler.RefDates.class))
                .map(answer -> IntStream.range(0, found.size())
                        .mapToObj(i -> entry(found.get(i), answer.dates().get(i)))
                        .toList());
    }

    private static Entry entry(RefsTable.Ref ref, @Nullable Long date) {
        return new Entry(ref, date == null ? 0 : date, date == null);
    }

    private Uni<SelectedRefs> select(ResolvedRead read, RefQuery query, List<Entry> entries, int limit) {
        List<Entry> shown = entries.stream().limit(limit).toList();
        return placedAnew(read).map(fresh -> new SelectedRefs(query, fresh, shown, entries.size() > limit));
    }

    private Uni<ResolvedRead> placedAnew(ResolvedRead read) {
        return catalog.placement(read.placement().id())
                .map(placement ->
                        new ResolvedRead(read.http(), read.router(), placement, read.commits(), read.position()));
    }

    private Problem tooSlow() {
        return Cause.TIMEOUT
                .because("The refs could not be ordered by date within " + timeout.toMillis()
                        + " ms. Give a prefix, or sort by name.")
                .blaming(Blame.REQUEST);
    }
}

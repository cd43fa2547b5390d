package dev.holdfast.feature.history.retainers;

import static dev.holdfast.platform.async.Unis.block;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.feature.history.retainers.RetainerCursor.PinPlace;
import dev.holdfast.feature.history.retainers.Retainers.RetainingPin;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.pins.PinQueries;
import dev.holdfast.store.pins.PinQueries.OwnedPin;
import dev.holdfast.store.refs.RefHistory;
import dev.holdfast.store.refs.RefsTable;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds what retains an object, on a replica, by testing every pin, ref and ref log entry. A commit passes from an unwritten pin to a ref
 * or written pin, and from there to the log. The search reads them in that order, so it finds a commit that moves meanwhile.
 */
@Singleton
public class RetainerSearch implements Storage.TransferHandler<RetainerSearch.FindRetainers> {
    private static final int PAGE = 10_000;

    /** Longer than that of other reads, because a repository may have a million pins. */
    public static final Duration TIME_LIMIT = Duration.ofSeconds(50);

    private final ReadRunner reads;
    private final Database database;
    private final RefsTable refs;
    private final RefHistory history;
    private final PinQueries pins;
    private final Duration grace;

    RetainerSearch(
            ReadRunner reads,
            Database database,
            RefsTable refs,
            RefHistory history,
            PinQueries pins,
            Settings settings) {
        this.reads = reads;
        this.database = database;
        this.refs = refs;
        this.history = history;
        this.pins = pins;
        this.grace = settings.upkeep().grace();
    }

    /**
     * Asks for one {@link RetainerPage}.
     *
     * @param commit the object, which is a commit whenever the request goes to another node
     * @param visible the repositories whose pins the caller may see, or null for all
     */
    @Storage.WireName("FindRetainers")
    public record FindRetainers(
            ReplicaTarget target, Sha commit, @Nullable Set<RepositoryId> visible, RetainerCursor from, int limit)
            implements Storage.Transfer {}

    record RetainerPage(Retainers retainers, RetainerCursor next) {}

    @Override
    public Uni<Multi<Buffer>> open(FindRetainers request, Multi<Buffer> input) {
        return reads.answerWithin(TIME_LIMIT, request.target(), input, read -> search(read, request));
    }

    /** The first {@code limit} items of each list, for an object of any type. Blocks. */
    public Retainers firstPage(
            ReadContext read, ReplicaTarget target, Sha object, @Nullable Set<RepositoryId> visible, int limit)
            throws IOException {
        return search(read, new FindRetainers(target, object, visible, RetainerCursor.parse(""), limit))
                .retainers();
    }

    private RetainerPage search(ReadContext read, FindRetainers request) throws IOException {
        try (Ancestry ancestry = new Ancestry(read, request.commit())) {
            return new Search(request, ancestry).run();
        }
    }

    private record PinKey(RepositoryId repository, Sha sha) {}

    /** The state of one search. Each list collects one item more than the limit, which shows that the list continues. */
    private final class Search {
        private final FindRetainers request;
        private final RepositoryId id;
        private final Ancestry ancestry;

        Search(FindRetainers request, Ancestry ancestry) {
            this.request = request;
            this.id = request.target().id();
            this.ancestry = ancestry;
        }

        RetainerPage run() throws IOException {
            Map<PinKey, PinPlace> foundPins = new LinkedHashMap<>();
            for (RepositoryId waiting : waitingRepositories()) {
                long group = waiting.equals(id) ? PinPlace.UNWRITTEN : waiting.value();
                addPins(foundPins, waiting, group, after -> pins.awaitedBy(database, waiting, id, after, PAGE));
            }
            List<RefsTable.Ref> foundRefs = matching(
                    request.from().refs(),
                    after -> refs.list(database, id, "", after, PAGE),
                    RefsTable.Ref::name,
                    RefsTable.Ref::sha);
            addPins(foundPins, id, PinPlace.WRITTEN, after -> pins.written(database, id, "", after, PAGE));
            List<RefHistory.Change> logged = matching(
                    request.from().log(),
                    after -> history.recentWithOldValue(database, id, grace, after, PAGE),
                    RefHistory.Change::key,
                    change -> requireNonNull(change.oldSha()));
            RetainerCursor next = new RetainerCursor(
                    lastIfCut(foundRefs).map(ref -> ref.name().value()).orElse(null),
                    lastIfCut(List.copyOf(foundPins.values())).orElse(null),
                    lastIfCut(logged).map(RefHistory.Change::key).orElse(null));
            List<RetainingPin> described = describe(cut(foundPins.keySet()));
            return new RetainerPage(
                    new Retainers(request.commit(), cut(foundRefs), described, cut(logged), next.hasMore()), next);
        }

        private void addPins(
                Map<PinKey, PinPlace> found, RepositoryId repository, long group, Function<String, Uni<List<Sha>>> page)
                throws IOException {
            PinPlace from = request.from().pins();
            if (from != null && found.size() <= request.limit()) {
                matching(from.resumeAfter(group), page, sha -> sha, sha -> sha)
                        .forEach(sha -> found.putIfAbsent(new PinKey(repository, sha), new PinPlace(group, sha.hex())));
            }
        }

        private List<RepositoryId> waitingRepositories() {
            Set<RepositoryId> visible = request.visible();
            return Stream.concat(Stream.of(id), block(pins.copyingFrom(database, id)).stream())
                    .distinct()
                    .filter(other -> visible == null || visible.contains(other))
                    .toList();
        }

        /** The items after the key {@code start} whose root leads to the object. A null {@code start} means that the list has ended. */
        private <T> List<T> matching(
                @Nullable String start,
                Function<String, Uni<List<T>>> pageAfter,
                Function<T, Object> key,
                Function<T, Sha> root)
                throws IOException {
            List<T> found = new ArrayList<>();
            for (String after = start; after != null; ) {
                List<T> page = block(pageAfter.apply(after));
                for (T item : page) {
                    if (ancestry.isReachableFrom(root.apply(item))) {
                        found.add(item);
                    }
                    if (found.size() > request.limit()) {
                        return found;
                    }
                }
                after = page.size() < PAGE ? null : String.valueOf(key.apply(page.get(PAGE - 1)));
            }
            return found;
        }

        private <T> Optional<T> lastIfCut(List<T> items) {
            return items.size() > request.limit() ? Optional.of(items.get(request.limit() - 1)) : Optional.empty();
        }

        private <T> List<T> cut(Collection<T> items) {
            return items.stream().limit(request.limit()).toList();
        }

        /** Looks up the pins' states and owners. A pin that has no owner left is shown as released. */
        private List<RetainingPin> describe(List<PinKey> keys) {
            Map<PinKey, OwnedPin> owned = new HashMap<>();
            keys.stream()
                    .collect(groupingBy(PinKey::repository, mapping(PinKey::sha, toList())))
                    .forEach((repository, shas) -> block(pins.describe(database, repository, shas, keys.size()))
                            .forEach(pin -> owned.put(new PinKey(repository, pin.sha()), pin)));
            return keys.stream().map(key -> retainingPin(key, owned.get(key))).toList();
        }
    }

    private static RetainingPin retainingPin(PinKey key, @Nullable OwnedPin pin) {
        return pin == null
                ? new RetainingPin(key.repository(), key.sha(), "released", List.of(), false)
                : new RetainingPin(key.repository(), key.sha(), pin.state(), pin.owners(), pin.ownersTruncated());
    }
}

package dev.holdfast.feature.history;

import static java.util.Objects.requireNonNull;

import dev.holdfast.feature.history.RetainerCursor.PinPlace;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.replication.FreshReplicas;
import dev.holdfast.store.pins.PinQueries;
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
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tries every root of the retained set against one commit, on a replica. Roots are read in the order in which a commit
 * passes through them (unwritten pins, refs and written pins, the log), so one that moves meanwhile is still met.
 */
@Singleton
public class RetainerSearch implements Storage.TransferHandler<RetainerSearch.FindRetainers> {
    private static final int PAGE = 10_000;

    private final FreshReplicas freshReplicas;
    private final PeerProtocol protocol;
    private final Database database;
    private final RefsTable refs;
    private final RefHistory history;
    private final PinQueries pins;
    private final Duration grace;

    RetainerSearch(
            FreshReplicas freshReplicas,
            PeerProtocol protocol,
            Database database,
            RefsTable refs,
            RefHistory history,
            PinQueries pins,
            Settings settings) {
        this.freshReplicas = freshReplicas;
        this.protocol = protocol;
        this.database = database;
        this.refs = refs;
        this.history = history;
        this.pins = pins;
        this.grace = settings.upkeep().grace();
    }

    /**
     * Its output is a {@link RetainerPage}.
     *
     * @param visible the repositories whose pins may be told of, or null for all
     */
    @Storage.WireName("FindRetainers")
    public record FindRetainers(
            ReplicaTarget target, Sha commit, @Nullable Set<RepositoryId> visible, RetainerCursor from, int limit)
            implements Storage.Transfer {}

    record RetainerPage(Retainers retainers, RetainerCursor next) {}

    @Override
    public Class<FindRetainers> type() {
        return FindRetainers.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(FindRetainers request, Multi<Buffer> input) {
        return freshReplicas.stream(request.target(), input, (replica, in, out) -> {
            try (Ancestry ancestry = new Ancestry(replica, request.commit())) {
                out.write(protocol.encode(new Search(request, ancestry).run()).getBytes());
            }
        });
    }

    private record PinKey(RepositoryId repository, Sha sha) {}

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
            Map<PinKey, PinPlace> held = new LinkedHashMap<>();
            for (RepositoryId waiting : waitingRepositories()) {
                addPins(
                        held,
                        waiting,
                        waiting.equals(id) ? PinPlace.UNWRITTEN : waiting.value(),
                        after -> pins.awaitedBy(database, waiting, id, after, PAGE));
            }
            List<RefsTable.Ref> named = matching(
                    request.from().refs(),
                    after -> refs.list(database, id, "", after, PAGE),
                    RefsTable.Ref::name,
                    RefsTable.Ref::sha);
            addPins(held, id, PinPlace.WRITTEN, after -> pins.written(database, id, "", after, PAGE));
            List<RefHistory.Change> logged = matching(
                    request.from().log(),
                    after -> history.lettingGo(database, id, grace, after, PAGE),
                    RefHistory.Change::key,
                    change -> requireNonNull(change.oldSha()));
            RetainerCursor next = new RetainerCursor(
                    lastIfCut(named).map(ref -> ref.name().value()).orElse(null),
                    lastIfCut(List.copyOf(held.values())).orElse(null),
                    lastIfCut(logged).map(RefHistory.Change::key).orElse(null));
            return new RetainerPage(
                    new Retainers(
                            request.commit(), cut(named), describe(cut(held.keySet())), cut(logged), next.hasMore()),
                    next);
        }

        private void addPins(
                Map<PinKey, PinPlace> held,
                RepositoryId repository,
                long group,
                Function<String, Uni<List<Sha>>> pageAfter)
                throws IOException {
            PinPlace from = request.from().pins();
            if (from != null && held.size() <= request.limit()) {
                matching(from.in(group), pageAfter, sha -> sha, sha -> sha)
                        .forEach(sha -> held.putIfAbsent(new PinKey(repository, sha), new PinPlace(group, sha.hex())));
            }
        }

        private List<RepositoryId> waitingRepositories() {
            Set<RepositoryId> visible = request.visible();
            return Stream.concat(Stream.of(id), block(pins.copyingFrom(database, id)).stream())
                    .distinct()
                    .filter(other -> visible == null || visible.contains(other.value()))
                    .toList();
        }

        /** Goes on after the key {@code start}, if the list has not ended. Stops at one more than the limit. */
        private <T> List<T> matching(
                @Nullable String start,
                Function<String, Uni<List<T>>> pageAfter,
                Function<T, Object> key,
                Function<T, Sha> root)
                throws IOException {
            List<T> found = new ArrayList<>();
            if (start == null) {
                return found;
            }
            for (String after = start; ; ) {
                List<T> page = block(pageAfter.apply(after));
                for (T item : page) {
                    if (ancestry.isKeptBy(root.apply(item)) && found.add(item) && found.size() > request.limit()) {
                        return found;
                    }
                }
                if (page.size() < PAGE) {
                    return found;
                }
                after = key.apply(page.get(PAGE - 1)).toString();
            }
        }

        private <T> Optional<T> lastIfCut(List<T> items) {
            return items.size() > request.limit() ? Optional.of(items.get(request.limit() - 1)) : Optional.empty();
        }

        private <T> List<T> cut(Collection<T> items) {
            return items.stream().limit(request.limit()).toList();
        }

        private List<Retainers.RetainingPin> describe(List<PinKey> keys) {
            Map<PinKey, PinQueries.OwnedPin> owned = new HashMap<>();
            keys.stream()
                    .collect(Collectors.groupingBy(
                            PinKey::repository, Collectors.mapping(PinKey::sha, Collectors.toList())))
                    .forEach((repository, shas) -> block(pins.describe(database, repository, shas, keys.size()))
                            .forEach(pin -> owned.put(new PinKey(repository, pin.sha()), pin)));
            return keys.stream()
                    .map(key -> {
                        PinQueries.OwnedPin pin = owned.getOrDefault(
                                key, new PinQueries.OwnedPin(key.sha(), "released", List.of(), false));
                        return new Retainers.RetainingPin(
                                key.repository().value(), pin.sha(), pin.state(), pin.owners(), pin.ownersTruncated());
                    })
                    .toList();
        }
    }

    /** On the transfer's own thread. Each statement has its deadline. */
    private static <T> T block(Uni<T> query) {
        return query.await().indefinitely();
    }
}

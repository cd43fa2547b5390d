package dev.holdfast.feature.erasure;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.erasure.ObjectRetainersHandler.FindObjectRetainers;
import dev.holdfast.feature.erasure.StoringRepository.ObjectCopy;
import dev.holdfast.feature.history.retainers.Retainers;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.NetworkDirectories.Member;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.refs.UploadsTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds out why a repository still has copies of an object. Only a replica that serves the object can walk to it, and only a current one has
 * the history of every ref. A current replica that lacks the object proves that no ref or written pin leads to it, since its store is closed.
 */
@Singleton
class RetentionReasons {
    private static final int PER_LIST = 1000;
    private static final String NONE_CURRENT = "No current replica could be searched.";

    private final Database database;
    private final Catalog catalog;
    private final UploadsTable uploads;
    private final ClusterStorage storages;
    private final Duration grace;

    RetentionReasons(
            Database database, Catalog catalog, UploadsTable uploads, ClusterStorage storages, Settings settings) {
        this.database = database;
        this.catalog = catalog;
        this.uploads = uploads;
        this.storages = storages;
        this.grace = settings.upkeep().grace();
    }

    private record Searched(Retainers retainers, @Nullable String error) {}

    static Retainers none(Sha object) {
        return new Retainers(object, List.of(), List.of(), List.of(), false);
    }

    /** A search that fails is named in the item, so that one repository does not keep the rest of its network from being listed. */
    Uni<StoringRepository> explain(Member member, List<ObjectCopy> copies, Sha object, Caller caller) {
        if (member.deleted()) {
            return just(StoringRepository.of(member, none(object), false, null, copies));
        }
        return uploads.recent(database, member.id(), grace, Instant.MAX)
                .map(recent -> recent.contains(object))
                .chain(uploaded -> catalog.placement(member.id())
                        .chain(placement -> search(placement, copies, object, caller))
                        .onFailure(Problem.class)
                        .recoverWithItem(failure ->
                                new Searched(none(object), Problem.of(failure).detail()))
                        .map(found -> StoringRepository.of(member, found.retainers, uploaded, found.error, copies)));
    }

    private Uni<Searched> search(Placement placement, List<ObjectCopy> copies, Sha object, Caller caller) {
        Predicate<Replica> serves = hasCopy(copies, ObjectCopy::isServed);
        Predicate<Replica> answered =
                hasCopy(copies, ObjectCopy::mayBeServed).negate().or(serves);
        Predicate<Replica> current = placement::isCurrent;

        List<String> currentHolders = placement.nodes(current.and(serves));
        List<String> holders = currentHolders.isEmpty()
                ? placement.nodes(serves.and(replica -> replica.state() != ReplicaState.AHEAD))
                : currentHolders;
        String error = placement.nodes(current.and(answered)).isEmpty() ? NONE_CURRENT : null;
        if (holders.isEmpty()) {
            return just(new Searched(none(object), error));
        }
        Storage.Transfer request =
                new FindObjectRetainers(placement.target(), object, caller.repositoryIds(), PER_LIST);
        return ReadRouter.tryInTurn(placement.id(), holders, node -> storages.run(node, request, Retainers.class))
                .map(retainers -> new Searched(retainers, error));
    }

    private static Predicate<Replica> hasCopy(List<ObjectCopy> copies, Predicate<ObjectCopy> which) {
        return replica -> copies.stream().filter(which).map(ObjectCopy::node).anyMatch(replica.node()::equals);
    }
}

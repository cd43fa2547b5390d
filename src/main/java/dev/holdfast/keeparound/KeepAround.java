package dev.holdfast.keeparound;

import static java.util.Objects.requireNonNull;

import dev.holdfast.access.Caller;
import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Repository;
import dev.holdfast.catalog.RepositoryName;
import dev.holdfast.keeparound.KeepAroundRequest.Named;
import dev.holdfast.pins.Intent;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import dev.holdfast.storage.RepositoryId;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;

/** One keep-around request: every commit in every repository that it names. */
@Singleton
public class KeepAround {
    private static final Duration WAIT = Duration.ofSeconds(10);
    private static final int REPOSITORIES_AT_ONCE = 32;

    private final Catalog catalog;
    private final Pinning pinning;

    KeepAround(Catalog catalog, Pinning pinning) {
        this.catalog = catalog;
        this.pinning = pinning;
    }

    /** When a request that begins now stops waiting for its writes, by {@link System#nanoTime}. */
    public static long deadline() {
        return System.nanoTime() + WAIT.toNanos();
    }

    Uni<List<KeepAroundResult>> keep(Caller caller, KeepAroundRequest request) {
        KeepAroundRequest.Checked checked = request.check();
        Long from = request.fromRepositoryId();
        Intent intent = new Intent(
                checked.shas(), checked.ownership(), from == null ? null : Repository.visibleTo(caller, from));
        if (checked.shas().isEmpty()) {
            return Uni.createFrom().item(List.of());
        }
        long deadline = deadline();
        Uni<?> sourceExists = intent.from() == null ? Uni.createFrom().voidItem() : catalog.get(intent.from());
        return sourceExists
                .chain(() -> Uni.join()
                        .all(checked.repositories().stream()
                                .map(named -> keepIn(caller, named, intent, deadline))
                                .toList())
                        .usingConcurrencyOf(REPOSITORIES_AT_ONCE)
                        .andFailFast())
                .map(results -> results.stream().flatMap(List::stream).toList());
    }

    private Uni<List<KeepAroundResult>> keepIn(Caller caller, Named named, Intent intent, long deadline) {
        String path = named.name() == null ? null : named.name().relativePath();
        return resolve(caller, named)
                .chain(id -> pinning.keep(id, intent, deadline)
                        .map(fates -> KeepAroundResult.of(id.value(), path, intent.shas(), fates)))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithItem(() -> KeepAroundResult.of(
                        named.id(), path, intent.shas(), Pinning.all(intent.shas(), Outcome.REPOSITORY_MISSING)));
    }

    private Uni<RepositoryId> resolve(Caller caller, Named named) {
        RepositoryName name = named.name();
        return name != null
                ? catalog.find(caller, name).map(Repository::id)
                : Uni.createFrom().item(() -> Repository.visibleTo(caller, requireNonNull(named.id())));
    }
}

package dev.holdfast.feature.keeparound;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
import static java.util.Objects.requireNonNull;

import dev.holdfast.feature.keeparound.KeepAroundRequest.Named;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Capacity;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.pins.PinIntent;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** One keep-around request: every commit in every repository that it names. */
@Singleton
public class KeepAroundService {
    private static final Duration WAIT = Duration.ofSeconds(10);
    private static final int REPOSITORIES_AT_ONCE = 32;

    private final Catalog catalog;
    private final Pinner pinner;
    private final KeepAroundReport report;
    private final Capacity capacity;

    KeepAroundService(Catalog catalog, Pinner pinner, KeepAroundReport report, Capacity capacity) {
        this.catalog = catalog;
        this.pinner = pinner;
        this.report = report;
        this.capacity = capacity;
    }

    /** When a request that begins now stops waiting for its writes, by {@link System#nanoTime}. */
    public static long deadline() {
        return System.nanoTime() + WAIT.toNanos();
    }

    Uni<List<KeepAroundResult>> keep(Caller caller, KeepAroundRequest request) {
        KeepAroundRequest.Checked checked = request.check();
        Long from = request.fromRepositoryId();
        PinIntent intent = new PinIntent(
                checked.shas(), checked.ownership(), from == null ? null : Repository.visibleTo(caller, from));
        if (checked.shas().isEmpty()) {
            return just(List.of());
        }
        long deadline = deadline();

        return capacity.withPins(
                        checked.repositories().size() * checked.shas().size(),
                        () -> requireFork(intent)
                                .chain(() -> keepInAll(caller, checked.repositories(), intent, deadline)))
                .map(results -> results.stream().flatMap(List::stream).toList())
                .onFailure(Problem.is(ErrorCode.TIMEOUT))
                .transform(failure -> Cause.UNAVAILABLE.because(
                        "PostgreSQL did not confirm that the pins are stored. Send the request again."));
    }

    private Uni<List<List<KeepAroundResult>>> keepInAll(
            Caller caller, List<Named> repositories, PinIntent intent, long deadline) {
        return Uni.join()
                .all(repositories.stream()
                        .map(named -> keepIn(caller, named, intent, deadline, repositories.size() == 1))
                        .toList())
                .usingConcurrencyOf(REPOSITORIES_AT_ONCE)
                .andFailFast();
    }

    /** Only a request for one repository counts against its share: a busy one must not cost the others their results. */
    private Uni<List<KeepAroundResult>> keepIn(
            Caller caller, Named named, PinIntent intent, long deadline, boolean only) {
        RepositoryName name = named.name();
        String path = name == null ? null : name.relativePath();
        String source = intent.ownership().source();
        return resolve(caller, named)
                .chain(id -> (only
                                ? capacity.inRepository(id, () -> pinner.keep(id, intent, deadline))
                                : pinner.keep(id, intent, deadline))
                        .invoke(outcomes -> report.answered(KeepAroundReport.named(id), source, outcomes))
                        .map(outcomes -> KeepAroundResult.of(id.value(), path, intent.shas(), outcomes)))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                // It may be the fork that is gone, which fails the request as it would have a moment later.
                .recoverWithUni(() -> requireFork(intent).map(there -> {
                    Map<Sha, PinOutcome> outcomes =
                            PinOutcome.all(intent.shas(), PinOutcome.of(Outcome.REPOSITORY_MISSING));
                    report.answered(
                            name == null
                                    ? KeepAroundReport.named(new RepositoryId(requireNonNull(named.id())))
                                    : KeepAroundReport.named(name),
                            source,
                            outcomes);
                    return KeepAroundResult.of(named.id(), path, intent.shas(), outcomes);
                }));
    }

    private Uni<Void> requireFork(PinIntent intent) {
        RepositoryId fork = intent.from();
        return fork == null ? done() : catalog.get(fork).replaceWithVoid();
    }

    private Uni<RepositoryId> resolve(Caller caller, Named named) {
        RepositoryName name = named.name();
        return name != null
                ? catalog.find(caller, name).map(Repository::id)
                : Uni.createFrom().item(() -> Repository.visibleTo(caller, requireNonNull(named.id())));
    }
}

package dev.holdfast.feature.keeparound;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.whenPresent;
import static java.util.Objects.requireNonNull;

import dev.holdfast.feature.keeparound.KeepAroundRequest.Target;
import dev.holdfast.feature.keeparound.PinOutcome.Kind;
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
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Carries out a keep-around request, by handing each repository that it names to the {@link Pinner}. */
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

    /** The value of {@link System#nanoTime} at which a request that begins now stops waiting for its writes. */
    public static long deadline() {
        return System.nanoTime() + WAIT.toNanos();
    }

    Uni<List<KeepAroundResult>> keep(Caller caller, KeepAroundRequest request) {
        KeepAroundRequest.Checked checked = request.check();
        Long from = request.fromRepositoryId();
        PinIntent intent = new PinIntent(
                checked.shas(),
                checked.ownership(),
                from == null ? null : Repository.visibleTo(caller, from),
                caller.name());
        if (checked.shas().isEmpty()) {
            return just(List.of());
        }
        long deadline = deadline();
        List<Target> all = checked.repositories();
        int pairs = all.size() * checked.shas().size();
        return capacity.withPins(pairs, () -> requireFork(intent).chain(() -> keepInAll(caller, all, intent, deadline)))
                .onFailure(Problem.is(ErrorCode.TIMEOUT))
                .transform(failure -> Cause.UNAVAILABLE.because(
                        "PostgreSQL did not confirm that the pins are stored. Send the request again."));
    }

    private Uni<List<KeepAroundResult>> keepInAll(
            Caller caller, List<Target> repositories, PinIntent intent, long deadline) {
        return Uni.join()
                .all(repositories.stream()
                        .map(target -> keepIn(caller, target, intent, deadline, repositories.size() == 1))
                        .toList())
                .usingConcurrencyOf(REPOSITORIES_AT_ONCE)
                .andFailFast()
                .map(results -> results.stream().flatMap(List::stream).toList());
    }

    private Uni<List<KeepAroundResult>> keepIn(
            Caller caller, Target target, PinIntent intent, long deadline, boolean onlyRepository) {
        return resolve(caller, target)
                .chain(id -> pin(id, intent, deadline, onlyRepository)
                        .map(outcomes -> results(id, target, intent, outcomes)))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                // If the missing repository is the fork, the whole request fails.
                .recoverWithUni(() -> requireFork(intent).replaceWith(() -> repositoryMissing(target, intent)));
    }

    /** A request for several repositories skips each one's limit, so that one busy repository cannot fail it for the others. */
    private Uni<Map<Sha, PinOutcome>> pin(RepositoryId id, PinIntent intent, long deadline, boolean onlyRepository) {
        return onlyRepository
                ? capacity.inRepository(id, () -> pinner.keep(id, intent, deadline))
                : pinner.keep(id, intent, deadline);
    }

    private List<KeepAroundResult> repositoryMissing(Target target, PinIntent intent) {
        Long id = target.id();
        Map<Sha, PinOutcome> outcomes = PinOutcome.all(intent.shas(), PinOutcome.of(Kind.REPOSITORY_MISSING));
        return results(id == null ? null : new RepositoryId(id), target, intent, outcomes);
    }

    /** Reports the outcomes, and turns them into results. The ID is null if no repository has the name that was given. */
    private List<KeepAroundResult> results(
            @Nullable RepositoryId id, Target target, PinIntent intent, Map<Sha, PinOutcome> outcomes) {
        RepositoryName name = target.name();
        String repository = id == null ? KeepAroundReport.named(requireNonNull(name)) : KeepAroundReport.named(id);
        report.answered(repository, intent.ownership().source(), outcomes);
        return KeepAroundResult.of(id, name == null ? null : name.relativePath(), intent.shas(), outcomes);
    }

    private Uni<Void> requireFork(PinIntent intent) {
        return whenPresent(Optional.ofNullable(intent.from()), catalog::get);
    }

    private Uni<RepositoryId> resolve(Caller caller, Target target) {
        RepositoryName name = target.name();
        return name != null
                ? catalog.find(caller, name).map(Repository::id)
                : Uni.createFrom().item(() -> Repository.visibleTo(caller, requireNonNull(target.id())));
    }
}

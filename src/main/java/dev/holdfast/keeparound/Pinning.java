package dev.holdfast.keeparound;

import static java.util.Objects.requireNonNull;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.KeepAroundMode;
import dev.holdfast.db.Batcher;
import dev.holdfast.db.Database;
import dev.holdfast.db.Sql;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.pins.Intent;
import dev.holdfast.pins.Pin;
import dev.holdfast.pins.PinState;
import dev.holdfast.pins.Pins;
import dev.holdfast.problem.Cause;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import dev.holdfast.refs.Write;
import dev.holdfast.refs.WriteResult;
import dev.holdfast.refs.WriteResult.PinResult;
import dev.holdfast.refs.Writes;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Sha;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * Pins commits in one repository. The intent is stored first, with a job in case this node dies; from then on the commit is
 * protected. Then the write is tried once, and what it leaves unwritten is deferred to the job.
 *
 * <p>Intents that arrive together share one transaction and one write, and the next intents do not wait for that write.
 */
@Singleton
public class Pinning {
    /** Longer than a request waits, so that the job runs only if the request's own attempt never reported. */
    static final Duration FALLBACK_DELAY = Duration.ofSeconds(15);

    private static final int ROUNDS = 3;

    private final Batcher<RepositoryId, Request, Map<Sha, Fate>> batcher =
            new Batcher<>(this::run, request -> request.intent().shas().size());
    private final Database database;
    private final Catalog catalog;
    private final Pins pins;
    private final Jobs jobs;
    private final Writes writes;
    private final Deferrals deferrals;
    private final KeepAroundReport report;

    Pinning(
            Database database,
            Catalog catalog,
            Pins pins,
            Jobs jobs,
            Writes writes,
            Deferrals deferrals,
            KeepAroundReport report) {
        this.database = database;
        this.catalog = catalog;
        this.pins = pins;
        this.jobs = jobs;
        this.writes = writes;
        this.deferrals = deferrals;
        this.report = report;
    }

    private record Request(Intent intent, long deadline) {}

    private record Stored(KeepAroundMode mode, Set<Sha> pending) {}

    /**
     * Gives each commit's fate. It fails only if the intent cannot be stored.
     *
     * @param deadline by {@link System#nanoTime}: a write that is not done by then is deferred as {@code timeout}
     */
    public Uni<Map<Sha, Fate>> keep(RepositoryId id, Intent intent, long deadline) {
        return rounds(id, intent, deadline, ROUNDS)
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithItem(() -> all(intent.shas(), Outcome.REPOSITORY_MISSING))
                .onFailure(Problem.is(ErrorCode.TIMEOUT))
                .transform(failure -> Cause.UNAVAILABLE.because(
                        "PostgreSQL did not confirm that the pins are stored. Send the request again."))
                .invoke(fates -> report.answered(intent.ownership().source(), fates.values()));
    }

    /** Stores intents in the caller's transaction, for the job to write within {@code delay} unless {@link #keep} comes first. */
    public Uni<Void> promise(Sql transaction, RepositoryId id, List<Intent> intents, Duration delay) {
        return catalog.lock(transaction, id)
                .chain(() -> pins.intend(transaction, id, intents, true))
                .chain(stored -> pending(stored).isEmpty()
                        ? Uni.createFrom().voidItem()
                        : jobs.enqueue(transaction, Pins.job(id), delay).replaceWithVoid());
    }

    /** A pin that another request took away between the intent and the write is asked for again. */
    private Uni<Map<Sha, Fate>> rounds(RepositoryId id, Intent intent, long deadline, int left) {
        if (left == 0) {
            return Cause.UNAVAILABLE
                    .because("The pins are being released as fast as they are made. Try again.")
                    .uni();
        }
        return batcher.submit(id, new Request(intent, deadline))
                .chain(fates -> fates.keySet().containsAll(intent.shas())
                        ? Uni.createFrom().item(fates)
                        : rounds(id, intent.only(sha -> !fates.containsKey(sha)), deadline, left - 1)
                                .invoke(more -> more.putAll(fates)));
    }

    private Uni<List<Uni<Map<Sha, Fate>>>> run(RepositoryId id, List<Request> requests) {
        return store(id, requests.stream().map(Request::intent).toList()).map(stored -> {
            Map<Optional<RepositoryId>, Uni<Map<Sha, Fate>>> attempts = new HashMap<>();
            requests.stream()
                    .collect(Collectors.groupingBy(
                            request -> Optional.ofNullable(request.intent().from())))
                    .forEach((from, group) -> attempts.put(
                            from, attempt(id, group, stored).memoize().indefinitely()));
            Set<Sha> credited = ConcurrentHashMap.newKeySet();
            return requests.stream()
                    .map(request -> requireNonNull(attempts.get(
                                    Optional.ofNullable(request.intent().from())))
                            .map(fates -> share(request.intent(), stored, fates, credited)))
                    .toList();
        });
    }

    private Uni<Stored> store(RepositoryId id, List<Intent> intents) {
        return database.transaction(transaction -> Uni.combine()
                .all()
                .unis(catalog.lock(transaction, id), pins.intend(transaction, id, intents, false))
                .with((locked, stored) -> new Stored(locked.mode(), pending(stored)))
                .call(stored -> stored.pending().isEmpty()
                        ? Uni.createFrom().voidItem()
                        : jobs.cover(transaction, Pins.job(id), FALLBACK_DELAY)));
    }

    /** Gives the fates of the group's pending pins. */
    private Uni<Map<Sha, Fate>> attempt(RepositoryId id, List<Request> group, Stored stored) {
        List<Intent> intents = group.stream()
                .map(request -> request.intent().only(stored.pending()::contains))
                .toList();
        List<Sha> shas = intents.stream()
                .flatMap(intent -> intent.shas().stream())
                .distinct()
                .toList();
        if (shas.isEmpty()) {
            return Uni.createFrom().item(Map.of());
        }
        long now = System.nanoTime();
        Duration left = Duration.ofNanos(group.stream()
                .mapToLong(request -> request.deadline() - now)
                .max()
                .orElseThrow());
        return write(id, Write.keeping(shas, intents.get(0).from()), stored.mode(), left)
                .map(result -> fates(result.pins()))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND).negate())
                .recoverWithUni(failure -> deferrals.defer(id, intents, Problem.of(failure)));
    }

    private Uni<WriteResult> write(RepositoryId id, Write write, KeepAroundMode mode, Duration left) {
        if (mode == KeepAroundMode.PAUSED) {
            return KeepAroundMode.pausedProblem().uni();
        }
        Problem late = Cause.TIMEOUT.because("The write was not done within the time that a request waits.");
        return left.toMillis() <= 0
                ? late.uni()
                : writes.submit(id, write).ifNoItem().after(left).failWith(late);
    }

    private static Map<Sha, Fate> fates(Map<Sha, PinResult> results) {
        Map<Sha, Fate> fates = new HashMap<>();
        results.forEach((sha, result) -> outcome(result).ifPresent(outcome -> fates.put(sha, Fate.of(outcome))));
        return fates;
    }

    private static Optional<Outcome> outcome(PinResult result) {
        return switch (result) {
            case WRITTEN -> Optional.of(Outcome.WRITTEN);
            case ALREADY_KEPT -> Optional.of(Outcome.ALREADY_KEPT);
            case COMMIT_MISSING -> Optional.of(Outcome.COMMIT_MISSING);
            case NOT_WANTED -> Optional.empty();
        };
    }

    /** One request's part of the fates. Of several that asked for one commit, the first is told that it was written. */
    private static Map<Sha, Fate> share(Intent intent, Stored stored, Map<Sha, Fate> fates, Set<Sha> credited) {
        Map<Sha, Fate> share = new HashMap<>();
        for (Sha sha : intent.shas()) {
            Fate fate = stored.pending().contains(sha) ? fates.get(sha) : Fate.of(Outcome.ALREADY_KEPT);
            if (fate != null) {
                share.put(
                        sha,
                        fate.outcome() == Outcome.WRITTEN && !credited.add(sha) ? Fate.of(Outcome.ALREADY_KEPT) : fate);
            }
        }
        return share;
    }

    static Map<Sha, Fate> all(Collection<Sha> shas, Outcome outcome) {
        return shas.stream().collect(Collectors.toMap(sha -> sha, sha -> Fate.of(outcome)));
    }

    static Set<Sha> pending(List<Pin> pins) {
        return pins.stream()
                .filter(pin -> pin.state() == PinState.PENDING)
                .map(Pin::sha)
                .collect(Collectors.toSet());
    }
}

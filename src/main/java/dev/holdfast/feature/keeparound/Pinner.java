package dev.holdfast.feature.keeparound;

import static java.util.Objects.requireNonNull;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Batcher;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.pins.Pin;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.store.pins.PinQueries;
import dev.holdfast.store.pins.PinState;
import dev.holdfast.store.pins.PinsTable;
import dev.holdfast.write.request.Write;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Pins commits in one repository. The write is tried once, and what it leaves unwritten is deferred to the job.
 *
 * <p>New pins take their intents along, and Commit stores both at once. Any other intent is stored first, with a job in case
 * this node dies: it may need no write at all, or have to protect its commit in a fork.
 *
 * <p>Intents that arrive together share one write, and the next intents do not wait for it.
 */
@Singleton
class Pinner {
    /** Longer than a request waits, so that the job runs only if the request's own attempt never reported. */
    static final Duration FALLBACK_DELAY = Duration.ofSeconds(15);

    private static final int ROUNDS = 4;

    /** More would hold up the lookups that share a connection. */
    private static final int MAX_LOOKED_UP = 100;

    private final Batcher<RepositoryId, Request, Map<Sha, PinOutcome>> batcher =
            new Batcher<>(this::run, request -> request.intent().shas().size());
    private final Database database;
    private final Catalog catalog;
    private final PinsTable pins;
    private final PinQueries queries;
    private final JobQueue jobs;
    private final PinAttempts attempts;
    private final PinDeferrals deferrals;

    Pinner(
            Database database,
            Catalog catalog,
            PinsTable pins,
            PinQueries queries,
            JobQueue jobs,
            PinAttempts attempts,
            PinDeferrals deferrals) {
        this.database = database;
        this.catalog = catalog;
        this.pins = pins;
        this.queries = queries;
        this.jobs = jobs;
        this.attempts = attempts;
        this.deferrals = deferrals;
    }

    private record Request(PinIntent intent, long deadline, boolean firstRound) {}

    /** @param deletedForks the intents that name one of these were not stored */
    private record Stored(KeepAroundMode mode, Set<Sha> pending, Instant at, List<RepositoryId> deletedForks) {}

    /**
     * Gives each commit's fate. It fails only if there is no such repository or fork, or the intent cannot be stored.
     *
     * @param deadline by {@link System#nanoTime}: a write that is not done by then is deferred as {@code timeout}
     */
    Uni<Map<Sha, PinOutcome>> keep(RepositoryId id, PinIntent intent, long deadline) {
        return rounds(id, intent, deadline, ROUNDS);
    }

    /** A pin that another request made or took away before the write is asked for again. */
    private Uni<Map<Sha, PinOutcome>> rounds(RepositoryId id, PinIntent intent, long deadline, int left) {
        if (left == 0) {
            return Cause.UNAVAILABLE
                    .because("The pins are being released as fast as they are made. Try again.")
                    .uni();
        }
        return batcher.submit(id, new Request(intent, deadline, left == ROUNDS))
                .chain(fates -> fates.keySet().containsAll(intent.shas())
                        ? Uni.createFrom().item(fates)
                        : rounds(id, intent.only(sha -> !fates.containsKey(sha)), deadline, left - 1)
                                .invoke(more -> more.putAll(fates)));
    }

    private Uni<List<Uni<Map<Sha, PinOutcome>>>> run(RepositoryId id, List<Request> requests) {
        if (!requests.stream()
                .allMatch(request -> request.firstRound() && request.intent().from() == null)) {
            return storeAndWrite(id, requests);
        }
        List<Sha> shas = PinIntent.shasOf(intents(requests));
        return queries.releasesIfUnpinned(shas.size() > MAX_LOOKED_UP ? database : database.lookups(), id, shas)
                .chain(releases -> releases.isPresent()
                        ? Uni.createFrom().item(writeNew(id, requests, releases.get()))
                        : storeAndWrite(id, requests));
    }

    private List<Uni<Map<Sha, PinOutcome>>> writeNew(RepositoryId id, List<Request> requests, long releases) {
        List<PinIntent> intents = intents(requests);
        Uni<Map<Sha, PinOutcome>> written = once(
                        id, requests, intents, Write.keepingNew(intents, releases), KeepAroundMode.RETRY)
                .memoize()
                .indefinitely();
        Set<Sha> credited = ConcurrentHashMap.newKeySet();
        return intents.stream()
                .map(intent -> written.map(fates -> share(intent, sha -> true, fates, credited)))
                .toList();
    }

    private Uni<List<Uni<Map<Sha, PinOutcome>>>> storeAndWrite(RepositoryId id, List<Request> requests) {
        return store(id, intents(requests)).map(stored -> {
            Map<Optional<RepositoryId>, Uni<Map<Sha, PinOutcome>>> tries = new HashMap<>();
            requests.stream()
                    .collect(Collectors.groupingBy(
                            request -> Optional.ofNullable(request.intent().from())))
                    .forEach((from, group) ->
                            tries.put(from, attempt(id, group, stored).memoize().indefinitely()));
            Set<Sha> credited = ConcurrentHashMap.newKeySet();
            return requests.stream()
                    .map(request -> requireNonNull(tries.get(
                                    Optional.ofNullable(request.intent().from())))
                            .map(fates -> share(request.intent(), stored.pending()::contains, fates, credited)))
                    .toList();
        });
    }

    private Uni<Stored> store(RepositoryId id, List<PinIntent> intents) {
        return database.transaction(transaction -> Uni.combine()
                .all()
                .unis(catalog.lock(transaction, id), deletedForks(transaction, intents))
                .withUni((locked, deleted) -> pins.intend(transaction, id, without(deleted, intents), false)
                        .map(stored -> new Stored(locked.mode(), pending(stored), latest(stored), deleted)))
                .call(stored -> stored.pending().isEmpty()
                        ? Uni.createFrom().voidItem()
                        : jobs.cover(transaction, PinsTable.job(id), FALLBACK_DELAY)));
    }

    /** The other forks are held, so a delete that races with the request either comes first or sees its pins. */
    private Uni<List<RepositoryId>> deletedForks(Sql transaction, List<PinIntent> intents) {
        List<RepositoryId> forks = intents.stream()
                .map(PinIntent::from)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        return catalog.holdExisting(transaction, forks)
                .map(existing ->
                        forks.stream().filter(fork -> !existing.contains(fork)).toList());
    }

    private static List<PinIntent> without(List<RepositoryId> forks, List<PinIntent> intents) {
        return intents.stream()
                .filter(intent -> forks.stream().noneMatch(fork -> fork.equals(intent.from())))
                .toList();
    }

    private static Instant latest(List<Pin> pins) {
        return pins.stream().map(Pin::since).max(Instant::compareTo).orElse(Instant.EPOCH);
    }

    /** Gives the fates of the group's pending pins. */
    private Uni<Map<Sha, PinOutcome>> attempt(RepositoryId id, List<Request> group, Stored stored) {
        RepositoryId fork = group.get(0).intent().from();
        if (fork != null && stored.deletedForks().contains(fork)) {
            return Repository.notFound(fork).uni();
        }
        List<PinIntent> intents = group.stream()
                .map(request -> request.intent().only(stored.pending()::contains))
                .toList();
        List<Sha> shas = PinIntent.shasOf(intents);
        if (shas.isEmpty()) {
            return Uni.createFrom().item(Map.of());
        }
        return once(id, group, intents, Write.keeping(shas, fork, stored.at()), stored.mode());
    }

    private Uni<Map<Sha, PinOutcome>> once(
            RepositoryId id, List<Request> group, List<PinIntent> intents, Write write, KeepAroundMode mode) {
        long now = System.nanoTime();
        long latest = now
                + group.stream()
                        .mapToLong(request -> request.deadline() - now)
                        .max()
                        .orElseThrow();
        return attempts.once(id, write, mode, latest)
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND).negate())
                .recoverWithUni(failure -> deferrals.defer(id, intents, Problem.of(failure)));
    }

    /** One request's part of the fates. Of several that asked for one commit, the first is told that it was written. */
    private static Map<Sha, PinOutcome> share(
            PinIntent intent, Predicate<Sha> unwritten, Map<Sha, PinOutcome> fates, Set<Sha> credited) {
        Map<Sha, PinOutcome> share = new HashMap<>();
        for (Sha sha : intent.shas()) {
            PinOutcome fate = unwritten.test(sha) ? fates.get(sha) : PinOutcome.of(Outcome.ALREADY_KEPT);
            if (fate != null) {
                share.put(
                        sha,
                        fate.outcome() == Outcome.WRITTEN && !credited.add(sha) ? PinOutcome.of(Outcome.ALREADY_KEPT) : fate);
            }
        }
        return share;
    }

    private static List<PinIntent> intents(List<Request> requests) {
        return requests.stream().map(Request::intent).toList();
    }

    static Set<Sha> pending(List<Pin> pins) {
        return pins.stream()
                .filter(pin -> pin.state() == PinState.PENDING)
                .map(Pin::sha)
                .collect(Collectors.toSet());
    }
}

package dev.holdfast.keeparound;

import static java.util.Objects.requireNonNull;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.KeepAroundMode;
import dev.holdfast.catalog.Repository;
import dev.holdfast.db.Batcher;
import dev.holdfast.db.Database;
import dev.holdfast.db.Sql;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.pins.Intent;
import dev.holdfast.pins.Pin;
import dev.holdfast.pins.PinQueries;
import dev.holdfast.pins.PinState;
import dev.holdfast.pins.Pins;
import dev.holdfast.problem.Cause;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import dev.holdfast.refs.Write;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Sha;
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
class Pinning {
    /** Longer than a request waits, so that the job runs only if the request's own attempt never reported. */
    static final Duration FALLBACK_DELAY = Duration.ofSeconds(15);

    private static final int ROUNDS = 4;

    /** More would hold up the lookups that share a connection. */
    private static final int MAX_LOOKED_UP = 100;

    private final Batcher<RepositoryId, Request, Map<Sha, Fate>> batcher =
            new Batcher<>(this::run, request -> request.intent().shas().size());
    private final Database database;
    private final Catalog catalog;
    private final Pins pins;
    private final PinQueries queries;
    private final Jobs jobs;
    private final Attempts attempts;
    private final Deferrals deferrals;

    Pinning(
            Database database,
            Catalog catalog,
            Pins pins,
            PinQueries queries,
            Jobs jobs,
            Attempts attempts,
            Deferrals deferrals) {
        this.database = database;
        this.catalog = catalog;
        this.pins = pins;
        this.queries = queries;
        this.jobs = jobs;
        this.attempts = attempts;
        this.deferrals = deferrals;
    }

    private record Request(Intent intent, long deadline, boolean firstRound) {}

    /** @param deletedForks the intents that name one of these were not stored */
    private record Stored(KeepAroundMode mode, Set<Sha> pending, Instant at, List<RepositoryId> deletedForks) {}

    /**
     * Gives each commit's fate. It fails only if there is no such repository or fork, or the intent cannot be stored.
     *
     * @param deadline by {@link System#nanoTime}: a write that is not done by then is deferred as {@code timeout}
     */
    Uni<Map<Sha, Fate>> keep(RepositoryId id, Intent intent, long deadline) {
        return rounds(id, intent, deadline, ROUNDS);
    }

    /** A pin that another request made or took away before the write is asked for again. */
    private Uni<Map<Sha, Fate>> rounds(RepositoryId id, Intent intent, long deadline, int left) {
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

    private Uni<List<Uni<Map<Sha, Fate>>>> run(RepositoryId id, List<Request> requests) {
        if (!requests.stream()
                .allMatch(request -> request.firstRound() && request.intent().from() == null)) {
            return storeAndWrite(id, requests);
        }
        List<Sha> shas = Intent.shasOf(intents(requests));
        return queries.releasesIfUnpinned(shas.size() > MAX_LOOKED_UP ? database : database.lookups(), id, shas)
                .chain(releases -> releases.isPresent()
                        ? Uni.createFrom().item(writeNew(id, requests, releases.get()))
                        : storeAndWrite(id, requests));
    }

    private List<Uni<Map<Sha, Fate>>> writeNew(RepositoryId id, List<Request> requests, long releases) {
        List<Intent> intents = intents(requests);
        Uni<Map<Sha, Fate>> written = once(
                        id, requests, intents, Write.keepingNew(intents, releases), KeepAroundMode.RETRY)
                .memoize()
                .indefinitely();
        Set<Sha> credited = ConcurrentHashMap.newKeySet();
        return intents.stream()
                .map(intent -> written.map(fates -> share(intent, sha -> true, fates, credited)))
                .toList();
    }

    private Uni<List<Uni<Map<Sha, Fate>>>> storeAndWrite(RepositoryId id, List<Request> requests) {
        return store(id, intents(requests)).map(stored -> {
            Map<Optional<RepositoryId>, Uni<Map<Sha, Fate>>> tries = new HashMap<>();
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

    private Uni<Stored> store(RepositoryId id, List<Intent> intents) {
        return database.transaction(transaction -> Uni.combine()
                .all()
                .unis(catalog.lock(transaction, id), deletedForks(transaction, intents))
                .withUni((locked, deleted) -> pins.intend(transaction, id, without(deleted, intents), false)
                        .map(stored -> new Stored(locked.mode(), pending(stored), latest(stored), deleted)))
                .call(stored -> stored.pending().isEmpty()
                        ? Uni.createFrom().voidItem()
                        : jobs.cover(transaction, Pins.job(id), FALLBACK_DELAY)));
    }

    /** The other forks are held, so a delete that races with the request either comes first or sees its pins. */
    private Uni<List<RepositoryId>> deletedForks(Sql transaction, List<Intent> intents) {
        List<RepositoryId> forks = intents.stream()
                .map(Intent::from)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        return catalog.holdExisting(transaction, forks)
                .map(existing ->
                        forks.stream().filter(fork -> !existing.contains(fork)).toList());
    }

    private static List<Intent> without(List<RepositoryId> forks, List<Intent> intents) {
        return intents.stream()
                .filter(intent -> forks.stream().noneMatch(fork -> fork.equals(intent.from())))
                .toList();
    }

    private static Instant latest(List<Pin> pins) {
        return pins.stream().map(Pin::since).max(Instant::compareTo).orElse(Instant.EPOCH);
    }

    /** Gives the fates of the group's pending pins. */
    private Uni<Map<Sha, Fate>> attempt(RepositoryId id, List<Request> group, Stored stored) {
        RepositoryId fork = group.get(0).intent().from();
        if (fork != null && stored.deletedForks().contains(fork)) {
            return Repository.notFound(fork).uni();
        }
        List<Intent> intents = group.stream()
                .map(request -> request.intent().only(stored.pending()::contains))
                .toList();
        List<Sha> shas = Intent.shasOf(intents);
        if (shas.isEmpty()) {
            return Uni.createFrom().item(Map.of());
        }
        return once(id, group, intents, Write.keeping(shas, fork, stored.at()), stored.mode());
    }

    private Uni<Map<Sha, Fate>> once(
            RepositoryId id, List<Request> group, List<Intent> intents, Write write, KeepAroundMode mode) {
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
    private static Map<Sha, Fate> share(
            Intent intent, Predicate<Sha> unwritten, Map<Sha, Fate> fates, Set<Sha> credited) {
        Map<Sha, Fate> share = new HashMap<>();
        for (Sha sha : intent.shas()) {
            Fate fate = unwritten.test(sha) ? fates.get(sha) : Fate.of(Outcome.ALREADY_KEPT);
            if (fate != null) {
                share.put(
                        sha,
                        fate.outcome() == Outcome.WRITTEN && !credited.add(sha) ? Fate.of(Outcome.ALREADY_KEPT) : fate);
            }
        }
        return share;
    }

    private static List<Intent> intents(List<Request> requests) {
        return requests.stream().map(Request::intent).toList();
    }

    static Set<Sha> pending(List<Pin> pins) {
        return pins.stream()
                .filter(pin -> pin.state() == PinState.PENDING)
                .map(Pin::sha)
                .collect(Collectors.toSet());
    }
}

package dev.holdfast.feature.keeparound;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.keeparound.PinOutcome.Kind;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Batcher;
import dev.holdfast.platform.async.Batcher.Answers;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Effect;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.write.request.ObjectSource;
import dev.holdfast.write.request.Write;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.LongStream;

/**
 * Pins commits in one repository. Requests that arrive together form a batch, which takes one of two ways:
 *
 * <ul>
 *   <li>If no commit has a pin yet and no request names a fork, one write stores the owners and the refs together. This is the common case, and it
 *       costs a single transaction.
 *   <li>Otherwise the owners are stored first, and a write follows for the pins that still have no ref. A commit that is kept already
 *       needs no write at all. A commit that lies in a fork must be protected there before it is copied.
 * </ul>
 *
 * A lookup tells which way to take, except during one of the {@link NewPinStreaks}. If the write fails, its pins are deferred to the
 * repository's {@link KeepAroundJob}.
 */
@Singleton
class Pinner {
    private static final int MAX_ROUNDS = 4;

    private final Batcher<RepositoryId, Request, Map<Sha, PinOutcome>> batcher =
            new Batcher<>(this::pinBatch, request -> request.intent().shas().size());
    private final NewPinStreaks streaks = new NewPinStreaks();
    private final NewPinLookup lookup;
    private final IntentStore intentStore;
    private final PinWriter writer;
    private final PinDeferrals deferrals;

    Pinner(NewPinLookup lookup, IntentStore intentStore, PinWriter writer, PinDeferrals deferrals) {
        this.lookup = lookup;
        this.intentStore = intentStore;
        this.writer = writer;
        this.deferrals = deferrals;
    }

    /** {@code round} counts from 1. */
    private record Request(PinIntent intent, long deadline, int round) {}

    /**
     * Gives the outcome for each commit. It fails only if the repository or the fork does not exist, or the intent cannot be stored.
     *
     * @param deadline a value of {@link System#nanoTime}. A write that is not done by the latest deadline in its batch is deferred
     *     with the cause {@code timeout}
     */
    Uni<Map<Sha, PinOutcome>> keep(RepositoryId id, PinIntent intent, long deadline) {
        return keep(id, new Request(intent, deadline, 1));
    }

    /** A commit gets no outcome if another request made or released its pin just before the write. It then goes another round. */
    private Uni<Map<Sha, PinOutcome>> keep(RepositoryId id, Request request) {
        if (request.round() > MAX_ROUNDS) {
            return Cause.UNAVAILABLE
                    .because("The pins are being released as fast as they are made. Try again.")
                    .uni();
        }
        return batcher.submit(id, request).chain(outcomes -> {
            PinIntent unsettled = request.intent().only(sha -> !outcomes.containsKey(sha));
            Request next = new Request(unsettled, request.deadline(), request.round() + 1);
            return unsettled.shas().isEmpty() ? just(outcomes) : keep(id, next).invoke(later -> later.putAll(outcomes));
        });
    }

    /** Completes before the write does, so that the next batch need not wait for it. */
    private Uni<Answers<Map<Sha, PinOutcome>>> pinBatch(RepositoryId id, List<Request> requests) {
        if (requests.stream()
                .anyMatch(request -> request.round() > 1 || request.intent().from() != null)) {
            return storeAndWrite(id, requests);
        }
        return streaks.releaseCounter(id)
                .map(releases -> just(writeAssumingNew(id, requests, releases)))
                .orElseGet(() -> lookUpAndWrite(id, requests));
    }

    private Uni<Answers<Map<Sha, PinOutcome>>> lookUpAndWrite(RepositoryId id, List<Request> requests) {
        List<PinIntent> intents = intentsOf(requests);
        return lookup.releaseCounterIfAllAreNew(id, PinIntent.shasOf(intents)).chain(releases -> {
            if (releases.isEmpty()) {
                return storeAndWrite(id, requests);
            }
            streaks.extend(id, releases.get());
            return just(answers(
                    requests, source -> deferringOnFailure(writeNew(id, requests, releases.get()), id, intents)));
        });
    }

    private Uni<Answers<Map<Sha, PinOutcome>>> storeAndWrite(RepositoryId id, List<Request> requests) {
        streaks.end(id);
        return intentStore.store(id, intentsOf(requests)).map(stored -> writeStoredPins(stored, requests));
    }

    /** If the write is known to have pinned nothing, all commits go another round, which finds out whether some were kept already. */
    private Answers<Map<Sha, PinOutcome>> writeAssumingNew(RepositoryId id, List<Request> requests, long releases) {
        Uni<Map<Sha, PinOutcome>> write = writeNew(id, requests, releases)
                .onFailure(Pinner::pinnedNothing)
                .recoverWithItem(Map.of());
        return answers(requests, source -> deferringOnFailure(write, id, intentsOf(requests)));
    }

    private static boolean pinnedNothing(Throwable failure) {
        Problem problem = Problem.of(failure);
        return problem.effect() == Effect.NOTHING || Cause.of(problem) == Cause.PAUSED;
    }

    private Uni<Map<Sha, PinOutcome>> writeNew(RepositoryId id, List<Request> requests, long releases) {
        return writer.write(id, new Write.KeepNewPins(intentsOf(requests), releases), latestDeadline(requests));
    }

    /** There is one write for each fork that the requests name, and one for the requests that name none. */
    private Answers<Map<Sha, PinOutcome>> writeStoredPins(StoredIntents all, List<Request> requests) {
        return answers(requests, source -> {
            RepositoryId fork = source.fork();
            StoredIntents stored = all.withFork(fork);
            if (fork != null && stored.intents().isEmpty()) {
                return Repository.notFound(fork).uni();
            }
            Write.KeepStoredPins write =
                    new Write.KeepStoredPins(stored.pendingShas(), source, stored.storedAt(), stored.pendingActors());
            Uni<Map<Sha, PinOutcome>> written = writer.writePending(stored, write, latestDeadline(requests));
            return deferringOnFailure(written, stored.id(), stored.pendingIntents())
                    .map(stored::withAlreadyKept);
        });
    }

    private Uni<Map<Sha, PinOutcome>> deferringOnFailure(
            Uni<Map<Sha, PinOutcome>> write, RepositoryId id, List<PinIntent> intents) {
        return write.onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND).negate())
                .recoverWithUni(failure -> deferrals.defer(id, intents, Problem.of(failure)));
    }

    /** Runs one write for all requests whose commits have the same source, and gives each request its part of the outcomes. */
    private static Answers<Map<Sha, PinOutcome>> answers(
            List<Request> requests, Function<ObjectSource, Uni<Map<Sha, PinOutcome>>> write) {
        Map<ObjectSource, Uni<Map<Sha, PinOutcome>>> writes = new HashMap<>();
        Set<Sha> reportedAsWritten = ConcurrentHashMap.newKeySet();
        List<Uni<Map<Sha, PinOutcome>>> answers = new ArrayList<>();
        for (PinIntent intent : intentsOf(requests)) {
            answers.add(writes.computeIfAbsent(
                            ObjectSource.inFork(intent.from()),
                            source -> write.apply(source).memoize().indefinitely())
                    .map(outcomes -> partFor(intent, outcomes, reportedAsWritten)));
        }
        return new Answers<>(answers);
    }

    /** If several requests asked for one commit, only the first is told that it was written. */
    private static Map<Sha, PinOutcome> partFor(
            PinIntent intent, Map<Sha, PinOutcome> outcomes, Set<Sha> reportedAsWritten) {
        Map<Sha, PinOutcome> part = new HashMap<>();
        for (Sha sha : intent.shas()) {
            PinOutcome outcome = outcomes.get(sha);
            if (outcome != null) {
                boolean toldAnother = outcome.kind() == Kind.WRITTEN && !reportedAsWritten.add(sha);
                part.put(sha, toldAnother ? PinOutcome.of(Kind.ALREADY_KEPT) : outcome);
            }
        }
        return part;
    }

    private static long latestDeadline(List<Request> requests) {
        long now = System.nanoTime();
        LongStream timeLeft = requests.stream().mapToLong(request -> request.deadline() - now);
        return now + timeLeft.max().orElseThrow();
    }

    private static List<PinIntent> intentsOf(List<Request> requests) {
        return requests.stream().map(Request::intent).toList();
    }
}

package dev.holdfast.write.prepare;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.disk.Damage;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.FanOut;
import dev.holdfast.peer.FanOut.Tally;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.ReplicaFailures;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.write.prepare.PrepareHandler.Holdings;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * Asks a repository's replicas what they hold. It goes on when a majority has answered, and waits for a slow one only
 * before it calls an object missing.
 */
@Singleton
public class ObjectSurveyor {
    /** How long the majority waits for a replica that is usually as quick, so that it stays current without a job. */
    private static final Duration LINGER = Duration.ofMillis(20);

    private final Set<String> laggards = ConcurrentHashMap.newKeySet();
    private final ClusterStorage storages;
    private final Membership membership;

    ObjectSurveyor(ClusterStorage storages, Membership membership) {
        this.storages = storages;
        this.membership = membership;
    }

    /** Looks for objects, without writing anything. Fails unless a majority answers, and rather than leave one in doubt. */
    public Uni<ObjectSurvey> look(Placement placement, List<Sha> shas) {
        return ask(placement, new PrepareHandler.Prepare(placement.target(), shas, false))
                .invoke(survey -> {
                    if (survey.doubt() != null
                            && shas.stream().map(survey::type).anyMatch(Optional::isEmpty)) {
                        throw survey.doubt();
                    }
                });
    }

    Uni<ObjectSurvey> prepare(Placement placement, List<Sha> wants) {
        return ask(placement, new PrepareHandler.Prepare(placement.target(), wants, !wants.isEmpty()));
    }

    /** The replicas that take part in writes. A missing one does, since its directory may be back, and so does one
     * that is being given up, since it may have the only copy of an object. */
    public static List<String> participants(Placement placement) {
        return placement.nodes(replica ->
                replica.seeded() && (replica.state() == ReplicaState.SOUND || replica.state() == ReplicaState.MISSING));
    }

    private Uni<ObjectSurvey> ask(Placement placement, PrepareHandler.Prepare prepare) {
        return deferred(() -> {
            FanOut<Holdings> fanOut = FanOut.ask(
                    participants(placement), node -> storages.of(node).call(prepare));
            return fanOut.until(tally -> enough(tally, placement, prepare.wants()))
                    .invoke(tally -> requireMajority(tally, placement))
                    .chain(tally -> linger(fanOut, tally))
                    .map(tally -> survey(placement, tally));
        });
    }

    private boolean enough(Tally<Holdings> tally, Placement placement, List<Sha> wants) {
        if (!placement.isMajority(tally.answers().keySet())) {
            return tally.decided(placement);
        }
        ObjectSurvey survey = survey(placement, tally);
        return tally.waiting().stream().noneMatch(membership::healthy)
                // A stopping node may be gone before another can copy from it, so its answer alone settles nothing.
                || (tally.answers().keySet().stream().noneMatch(membership::stopping)
                        && wants.stream().allMatch(sha -> survey.type(sha).isPresent()));
    }

    private Uni<Tally<Holdings>> linger(FanOut<Holdings> fanOut, Tally<Holdings> atMajority) {
        laggards.removeAll(atMajority.answers().keySet());
        if (atMajority.waiting().isEmpty()) {
            return just(atMajority);
        }
        // Everyone is timed, so that a laggard that has become quick again is waited for next time.
        Uni<Tally<Holdings>> timed = fanOut.all()
                .ifNoItem()
                .after(LINGER)
                .recoverWithItem(fanOut::tally)
                .invoke(tally -> {
                    laggards.removeAll(tally.answers().keySet());
                    laggards.addAll(tally.waiting());
                });
        if (laggards.containsAll(atMajority.waiting())) {
            timed.subscribe().with(tally -> {});
            return just(atMajority);
        }
        return timed;
    }

    /** Replicas that were not asked count as failing for what is wrong with them. */
    static void requireMajority(Tally<?> tally, Placement placement) {
        Map<String, Problem> failures = new HashMap<>(tally.failures());
        for (Replica replica : placement.replicas()) {
            if (replica.voting()
                    && (replica.state() == ReplicaState.CORRUPT || replica.state() == ReplicaState.AHEAD)) {
                failures.put(
                        replica.node(),
                        new Damage(
                                replica.state(), placement.id(), "it takes no writes on the node " + replica.node()));
            }
        }
        if (!placement.isMajority(tally.answers().keySet())) {
            throw ReplicaFailures.noMajority(placement, failures).nothingChanged();
        }
    }

    private static ObjectSurvey survey(Placement placement, Tally<Holdings> tally) {
        return new ObjectSurvey(
                placement,
                tally.answers().entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, answer -> answer.getValue().objects())),
                placement.nodes(replica -> replica.state() == ReplicaState.SOUND).stream()
                        .map(tally.failures()::get)
                        .filter(failure -> failure != null && wasReachable(failure))
                        .findFirst()
                        .map(failure -> ReplicaFailures.mostTelling(placement.id(), List.of(failure)))
                        .orElse(null));
    }

    /** It is overloaded, locked or catching up, rather than out of reach or damaged. */
    private static boolean wasReachable(Problem failure) {
        return switch (Cause.of(failure)) {
            case RESOURCE_EXHAUSTED -> true;
            case TIMEOUT, UNAVAILABLE -> !Problem.blamesNode(failure);
            case CIRCUIT_OPEN, CORRUPT, LEASE_HELD, LEASE_UNAVAILABLE, CONTENDED, PAUSED -> false;
        };
    }
}

package dev.holdfast.refs;

import dev.holdfast.catalog.Placement;
import dev.holdfast.catalog.Replica;
import dev.holdfast.nodes.Membership;
import dev.holdfast.problem.Cause;
import dev.holdfast.problem.Problem;
import dev.holdfast.refs.Preparing.Holdings;
import dev.holdfast.replicas.Failures;
import dev.holdfast.replicas.Gathering;
import dev.holdfast.replicas.Gathering.Tally;
import dev.holdfast.storage.Damage;
import dev.holdfast.storage.NodeFailure;
import dev.holdfast.storage.ReplicaState;
import dev.holdfast.storage.Sha;
import dev.holdfast.storage.Storages;
import dev.holdfast.storage.Unchanged;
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
public class Surveys {
    /** How long the majority waits for a replica that is usually as quick, so that it stays current without a job. */
    private static final Duration LINGER = Duration.ofMillis(20);

    private final Set<String> laggards = ConcurrentHashMap.newKeySet();
    private final Storages storages;
    private final Membership membership;

    Surveys(Storages storages, Membership membership) {
        this.storages = storages;
        this.membership = membership;
    }

    /** Looks for objects, without writing anything. Fails unless a majority answers, and rather than leave one in doubt. */
    public Uni<Survey> look(Placement placement, List<Sha> shas) {
        return ask(placement, new Preparing.Prepare(placement.target(), shas, false))
                .invoke(survey -> {
                    if (survey.doubt() != null
                            && shas.stream().map(survey::type).anyMatch(Optional::isEmpty)) {
                        throw survey.doubt();
                    }
                });
    }

    Uni<Survey> prepare(Placement placement, List<Sha> wants) {
        return ask(placement, new Preparing.Prepare(placement.target(), wants, !wants.isEmpty()));
    }

    /** The replicas that take part in writes. A missing one does, since its directory may be back, and so does one
     * that is being given up, since it may have the only copy of an object. */
    static List<String> participants(Placement placement) {
        return placement.nodes(replica ->
                replica.seeded() && (replica.state() == ReplicaState.SOUND || replica.state() == ReplicaState.MISSING));
    }

    private Uni<Survey> ask(Placement placement, Preparing.Prepare prepare) {
        return Uni.createFrom().deferred(() -> {
            Gathering<Holdings> gathering = Gathering.ask(
                    participants(placement), node -> storages.of(node).call(prepare));
            return gathering
                    .until(tally -> enough(tally, placement, prepare.wants()))
                    .invoke(tally -> requireMajority(tally, placement))
                    .chain(tally -> linger(gathering, tally))
                    .map(tally -> survey(placement, tally));
        });
    }

    private boolean enough(Tally<Holdings> tally, Placement placement, List<Sha> wants) {
        if (!placement.isMajority(tally.answers().keySet())) {
            return tally.decided(placement);
        }
        Survey survey = survey(placement, tally);
        return tally.waiting().stream().noneMatch(membership::healthy)
                // A stopping node may be gone before another can copy from it, so its answer alone settles nothing.
                || (tally.answers().keySet().stream().noneMatch(membership::stopping)
                        && wants.stream().allMatch(sha -> survey.type(sha).isPresent()));
    }

    private Uni<Tally<Holdings>> linger(Gathering<Holdings> gathering, Tally<Holdings> atMajority) {
        laggards.removeAll(atMajority.answers().keySet());
        if (atMajority.waiting().isEmpty()) {
            return Uni.createFrom().item(atMajority);
        }
        // Everyone is timed, so that a laggard that has become quick again is waited for next time.
        Uni<Tally<Holdings>> timed = gathering
                .all()
                .ifNoItem()
                .after(LINGER)
                .recoverWithItem(gathering::tally)
                .invoke(tally -> {
                    laggards.removeAll(tally.answers().keySet());
                    laggards.addAll(tally.waiting());
                });
        if (laggards.containsAll(atMajority.waiting())) {
            timed.subscribe().with(tally -> {});
            return Uni.createFrom().item(atMajority);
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
            throw Unchanged.after(Failures.noMajority(placement, failures));
        }
    }

    private static Survey survey(Placement placement, Tally<Holdings> tally) {
        return new Survey(
                placement,
                tally.answers().entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, answer -> answer.getValue().objects())),
                placement.nodes(replica -> replica.state() == ReplicaState.SOUND).stream()
                        .map(tally.failures()::get)
                        .filter(failure -> failure != null && wasReachable(failure))
                        .findFirst()
                        .map(failure -> Failures.mostTelling(placement.id(), List.of(failure)))
                        .orElse(null));
    }

    /** It is overloaded, locked or catching up, rather than out of reach or damaged. */
    private static boolean wasReachable(Problem failure) {
        return switch (Cause.of(failure)) {
            case RESOURCE_EXHAUSTED -> true;
            case TIMEOUT, UNAVAILABLE -> !(failure instanceof NodeFailure);
            case CIRCUIT_OPEN, CORRUPT, LEASE_HELD, LEASE_UNAVAILABLE, PAUSED -> false;
        };
    }
}

package dev.holdfast.write.prepare;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.inBackground;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.disk.Damage;
import dev.holdfast.model.Advance;
import dev.holdfast.model.ObjectType;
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
import dev.holdfast.write.prepare.PrepareHandler.HeldObjects;
import dev.holdfast.write.prepare.PrepareHandler.Prepare;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Asks a repository's replicas which of some objects they hold. A majority's answers are enough if they show every object. Otherwise the
 * survey also waits for the other healthy replicas, since one of them may have the only copy.
 */
@Singleton
public class ObjectSurveyor {
    /** How long a survey waits for the remaining replicas once it has enough. A replica that answers in time needs no job to catch up. */
    private static final Duration LINGER = Duration.ofMillis(20);

    /** The nodes that last failed to answer within {@link #LINGER}. A survey does not linger for them. */
    private final Set<String> slowNodes = ConcurrentHashMap.newKeySet();

    private final ClusterStorage storages;
    private final Membership membership;

    ObjectSurveyor(ClusterStorage storages, Membership membership) {
        this.storages = storages;
        this.membership = membership;
    }

    /** Looks for objects, and writes nothing. Fails if no majority answers, or if a replica that did not look may have an object. */
    public Uni<ObjectSurvey> look(Placement placement, List<Sha> shas) {
        return ask(placement, new Prepare(placement.target(), shas, false, null), ObjectSurvey::shows)
                .invoke(survey -> {
                    if (survey.doubt() != null && !survey.absent(shas).isEmpty()) {
                        throw survey.doubt();
                    }
                });
    }

    Uni<ObjectSurvey> prepare(Placement placement, List<Sha> wants, @Nullable Advance unapplied) {
        return ask(placement, new Prepare(placement.target(), wants, !wants.isEmpty(), unapplied), ObjectSurvey::shows);
    }

    /** As {@link #prepare}, after a copy to a majority. The first majority to answer may be another one, so that does not settle it. */
    Uni<ObjectSurvey> prepareAfterCopy(Placement placement, List<Sha> wants) {
        return ask(placement, new Prepare(placement.target(), wants, true, null), ObjectSurvey::durable);
    }

    /**
     * The nodes whose replicas take part in writes. A missing replica takes part, since its directory may be back. So does a replica that
     * is being given up, since it may have the only copy of an object.
     */
    public static List<String> participants(Placement placement) {
        return placement.nodes(replica ->
                replica.seeded() && (replica.state() == ReplicaState.SOUND || replica.state() == ReplicaState.MISSING));
    }

    private Uni<ObjectSurvey> ask(Placement placement, Prepare prepare, BiPredicate<ObjectSurvey, Sha> settled) {
        return deferred(() -> {
            FanOut<HeldObjects> fanOut = FanOut.ask(
                    participants(placement), node -> storages.of(node).call(prepare));
            return fanOut.until(tally -> enough(
                            tally,
                            placement,
                            survey -> prepare.wants().stream().allMatch(sha -> settled.test(survey, sha))))
                    .invoke(tally -> requireMajority(tally, placement))
                    .chain(tally -> linger(fanOut, tally))
                    .map(tally -> survey(placement, tally));
        });
    }

    private boolean enough(Tally<HeldObjects> tally, Placement placement, Predicate<ObjectSurvey> settled) {
        if (!placement.isMajority(tally.answers().keySet())) {
            return tally.decided(placement);
        }
        return tally.waiting().stream().noneMatch(membership::healthy)
                // A stopping node may be gone before another node can copy from it, so its answer alone settles
                // nothing.
                || (tally.answers().keySet().stream().noneMatch(membership::stopping)
                        && settled.test(survey(placement, tally)));
    }

    private Uni<Tally<HeldObjects>> linger(FanOut<HeldObjects> fanOut, Tally<HeldObjects> atMajority) {
        slowNodes.removeAll(atMajority.answers().keySet());
        if (atMajority.waiting().isEmpty()) {
            return just(atMajority);
        }
        // Slow nodes are timed too, in the background, so that a node which has become quick again is waited for next
        // time.
        Uni<Tally<HeldObjects>> timed = fanOut.all()
                .ifNoItem()
                .after(LINGER)
                .recoverWithItem(fanOut::tally)
                .invoke(tally -> {
                    slowNodes.removeAll(tally.answers().keySet());
                    slowNodes.addAll(tally.waiting());
                });
        if (slowNodes.containsAll(atMajority.waiting())) {
            inBackground(timed);
            return just(atMajority);
        }
        return timed;
    }

    /** Throws unless a majority has answered. Corrupt and ahead voters were not asked, so their state is given as their failure. */
    static void requireMajority(Tally<?> tally, Placement placement) {
        Map<String, Problem> failures = new HashMap<>(tally.failures());
        for (Replica replica : placement.replicas()) {
            ReplicaState state = replica.state();
            if (replica.voting() && (state == ReplicaState.CORRUPT || state == ReplicaState.AHEAD)) {
                String why = "it takes no writes on the node " + replica.node();
                failures.put(replica.node(), new Damage(state, placement.id(), why));
            }
        }
        if (!placement.isMajority(tally.answers().keySet())) {
            throw ReplicaFailures.noMajority(placement, failures).nothingChanged();
        }
    }

    private static ObjectSurvey survey(Placement placement, Tally<HeldObjects> tally) {
        Map<String, Map<Sha, ObjectType>> holdings = new HashMap<>();
        tally.answers().forEach((node, answer) -> holdings.put(node, answer.objects()));
        Problem doubt = placement.nodes(replica -> replica.state() == ReplicaState.SOUND).stream()
                .map(tally.failures()::get)
                .filter(failure -> failure != null && wasReachable(failure))
                .findFirst()
                .map(failure -> ReplicaFailures.mostTelling(placement.id(), List.of(failure)))
                .orElse(null);
        return new ObjectSurvey(placement, holdings, doubt);
    }

    /** Whether the replica failed because it was overloaded, locked or catching up, and not because it is unreachable or damaged. */
    private static boolean wasReachable(Problem failure) {
        return switch (Cause.of(failure)) {
            case RESOURCE_EXHAUSTED -> true;
            case TIMEOUT, UNAVAILABLE -> !Problem.blamesNode(failure);
            case CIRCUIT_OPEN, CORRUPT, LEASE_HELD, LEASE_UNAVAILABLE, CONTENDED, PAUSED, REFUSED -> false;
        };
    }

    /** Those of the objects that some replica has. Fails unless a majority has looked. */
    public Uni<List<Sha>> existing(Placement placement, List<Sha> objects) {
        return look(placement, objects).map(survey -> survey.found(objects));
    }
}

package dev.holdfast.write.prepare;

import static dev.holdfast.platform.async.Unis.ignoringFailure;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.Advance;
import dev.holdfast.model.ObjectType;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.write.request.ObjectSource;
import dev.holdfast.write.request.Write;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The primary's part in Prepare. It asks the replicas which of a batch's objects they hold, and has those copied that a majority
 * lacks. Each object ends as durable, as missing, or in doubt; see {@link PreparedBatch}.
 */
@Singleton
public class PrepareStep {
    private final Catalog catalog;
    private final ObjectSurveyor surveyor;
    private final ObjectSpreader spreader;
    private final DeletedForks deletedForks;

    /** The primary holds the lease while it waits for a copy, so it waits only this long. The copy itself goes on. */
    private final Duration copyWait;

    PrepareStep(
            Catalog catalog,
            ObjectSurveyor surveyor,
            ObjectSpreader spreader,
            Settings settings,
            DeletedForks deletedForks) {
        this.catalog = catalog;
        this.surveyor = surveyor;
        this.spreader = spreader;
        this.deletedForks = deletedForks;
        this.copyWait = settings.storage().timeout();
    }

    /** {@code unapplied} holds the changes of the batch before, if no Apply was sent for them. */
    public Uni<PreparedBatch> run(Placement placement, List<Write> writes, @Nullable Advance unapplied) {
        List<Sha> needed = writes.stream()
                .flatMap(write -> write.neededObjects().stream())
                .distinct()
                .toList();
        Copies copies = new Copies(placement);
        Uni<ObjectSurvey> afterCopies = surveyor.prepare(placement, needed, unapplied)
                .chain(survey -> {
                    List<Uni<?>> started = new ArrayList<>(copies.betweenReplicas(survey, needed));
                    started.addAll(copies.fromSources(survey, writes));
                    return started.isEmpty()
                            ? just(survey)
                            : Loops.pipelined(started).chain(() -> surveyor.prepareAfterCopy(placement, needed));
                });
        return afterCopies.map(survey -> conclude(survey, needed, copies.doubtful));
    }

    private static PreparedBatch conclude(ObjectSurvey survey, List<Sha> needed, Map<Sha, Problem> doubtful) {
        Placement placement = survey.placement();
        Problem tooFew = Cause.UNAVAILABLE.because(
                "Too few replicas of repository " + placement.id() + " hold the objects. Try again shortly.");
        Map<Sha, ObjectType> durable = new HashMap<>();
        for (Sha sha : needed) {
            if (survey.durable(sha)) {
                durable.put(sha, survey.type(sha).orElseThrow());
                doubtful.remove(sha);
            } else if (survey.type(sha).isPresent()) {
                doubtful.putIfAbsent(sha, tooFew);
            } else if (survey.doubt() != null) {
                doubtful.putIfAbsent(sha, survey.doubt());
            }
        }
        List<String> nodes = survey.holdersOfAll(durable.keySet());
        if (!placement.isMajority(nodes)) {
            throw tooFew.nothingChanged();
        }
        return new PreparedBatch(placement, nodes, durable, doubtful);
    }

    private static Problem unreadableFork(Throwable failure) {
        String cause = Cause.of(Problem.of(failure)).label();
        return Cause.UNAVAILABLE.because("A repository to copy from cannot be read (" + cause + ").");
    }

    /** The copies that one batch needs. A copy that fails leaves its objects in doubt, and fails nothing else. */
    private final class Copies {
        private final Placement into;
        private final Map<Sha, Problem> doubtful = new ConcurrentHashMap<>();

        Copies(Placement into) {
            this.into = into;
        }

        /** If the replicas that hold everything are not yet a majority, those that lack something fetch it from the others. */
        List<Uni<?>> betweenReplicas(ObjectSurvey survey, List<Sha> needed) {
            List<Sha> found = survey.found(needed);
            if (into.isMajority(survey.holdersOfAll(found))) {
                return List.of();
            }
            Predicate<Sha> someLack =
                    sha -> survey.holders(sha).size() < survey.holdings().size();
            return fromHolders(survey, found.stream().filter(someLack).toList());
        }

        /** Objects that no replica holds are fetched from where their write says that they are. */
        List<Uni<?>> fromSources(ObjectSurvey survey, List<Write> writes) {
            Map<ObjectSource, Set<Sha>> absent = new HashMap<>();
            for (Write write : writes) {
                if (write.source().equals(ObjectSource.NONE)) {
                    continue;
                }
                for (Sha sha : survey.absent(write.neededObjects())) {
                    absent.computeIfAbsent(write.source(), source -> new HashSet<>())
                            .add(sha);
                }
            }
            Set<Sha> freeOfQuota = writes.stream()
                    .filter(write -> ForkCopier.quotaOf(write, into) == null)
                    .flatMap(write -> write.neededObjects().stream())
                    .collect(Collectors.toSet());
            List<Uni<?>> copies = new ArrayList<>();
            absent.forEach((source, objects) -> {
                RepositoryId fork = source.fork();
                String receiver = source.receiver();
                if (fork != null) {
                    copies.add(fromFork(fork, List.copyOf(objects), freeOfQuota));
                } else if (receiver != null && !survey.holdings().containsKey(receiver)) {
                    // All replicas that a push's objects were copied to may have been given up since.
                    copies.add(fromNode(receiver, into.target(), List.copyOf(objects)));
                }
            });
            return copies;
        }

        /** A deleted fork gives only the commits that pins wait for. A fork that cannot be asked leaves the objects in doubt. */
        private Uni<Void> fromFork(RepositoryId fork, List<Sha> objects, Set<Sha> freeOfQuota) {
            Uni<Void> copy = catalog.placement(fork)
                    .chain(placement -> surveyor.look(placement, objects))
                    .chain(survey -> copyUnlessUnderQuota(survey, survey.found(objects), freeOfQuota))
                    .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                    .recoverWithUni(() -> inTime(deletedForks.copyToMajority(into, fork)));
            // The pin's job shows this problem to callers who may not know of the fork, so it does not name the fork.
            return doubtingOnFailure(objects, copy.onFailure().transform(PrepareStep::unreadableFork));
        }

        /** Only {@link ForkCopier} checks a quota. What it did not find in the fork stays in doubt, until the client's next try. */
        private Uni<Void> copyUnlessUnderQuota(ObjectSurvey fork, List<Sha> found, Set<Sha> freeOfQuota) {
            doubt(
                    found,
                    Cause.UNAVAILABLE.because("The objects to copy arrived while the write was under way. Try again."));
            return Loops.each(
                    fromHolders(
                            fork, found.stream().filter(freeOfQuota::contains).toList()),
                    each -> each);
        }

        /** These objects are known to exist, so they are in doubt, and never missing, until a majority holds them. */
        private List<Uni<?>> fromHolders(ObjectSurvey source, List<Sha> objects) {
            doubt(objects, unfinished());
            ReplicaTarget from = source.placement().target();
            List<Uni<?>> copies = new ArrayList<>();
            source.byHolder(objects).forEach((node, held) -> copies.add(fromNode(node, from, held)));
            return copies;
        }

        private Uni<Void> fromNode(String node, ReplicaTarget source, List<Sha> objects) {
            return doubtingOnFailure(objects, inTime(spreader.toMajority(into, objects, source, node)));
        }

        private Uni<Void> inTime(Uni<Void> copy) {
            return copy.ifNoItem().after(copyWait).failWith(this::unfinished);
        }

        private Uni<Void> doubtingOnFailure(List<Sha> objects, Uni<Void> copy) {
            return ignoringFailure(copy.onFailure().invoke(failure -> doubt(objects, Problem.of(failure))));
        }

        private void doubt(List<Sha> objects, Problem why) {
            objects.forEach(sha -> doubtful.put(sha, why));
        }

        private Problem unfinished() {
            return Cause.TIMEOUT.because("Objects are still being copied to the replicas of repository " + into.id()
                    + ". Try again shortly.");
        }
    }
}

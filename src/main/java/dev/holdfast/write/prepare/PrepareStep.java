package dev.holdfast.write.prepare;

import dev.holdfast.model.ObjectType;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.errors.Unchanged;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.write.request.Write;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** The primary's part in Prepare: it brings each object that a batch needs to a majority, or learns that there is none such. */
@Singleton
public class PrepareStep {
    private final Catalog catalog;
    private final ObjectSurveyor surveyor;
    private final ObjectSpreader spreader;
    private final Duration copyWait;
    private final DeletedForks deletedForks;

    PrepareStep(Catalog catalog, ObjectSurveyor surveyor, ObjectSpreader spreader, Settings settings, DeletedForks deletedForks) {
        this.catalog = catalog;
        this.surveyor = surveyor;
        this.spreader = spreader;
        this.copyWait = settings.storage().timeout();
        this.deletedForks = deletedForks;
    }

    public Uni<PreparedBatch> run(Placement placement, List<Write> writes) {
        List<Sha> wants = writes.stream()
                .flatMap(write -> write.wants().stream())
                .distinct()
                .toList();
        Map<Sha, Problem> doubtful = new ConcurrentHashMap<>();
        return surveyor.prepare(placement, wants)
                .chain(survey -> {
                    List<Uni<?>> copies = new ArrayList<>(copiesWithin(survey, wants, doubtful));
                    copies.addAll(copiesFromForks(survey, writes, doubtful));
                    copies.addAll(copiesFromHolders(survey, writes, doubtful));
                    return copies.isEmpty()
                            ? Uni.createFrom().item(survey)
                            : Uni.combine()
                                    .all()
                                    .unis(copies)
                                    .discardItems()
                                    .chain(() -> surveyor.prepare(placement, wants));
                })
                .map(survey -> conclude(survey, wants, doubtful));
    }

    /** If the replicas that hold everything are not yet a majority, those that lack something fetch it. */
    private List<Uni<?>> copiesWithin(ObjectSurvey survey, List<Sha> wants, Map<Sha, Problem> doubtful) {
        List<Sha> found =
                wants.stream().filter(sha -> survey.type(sha).isPresent()).toList();
        if (survey.placement().isMajority(survey.holdersOfAll(found))) {
            return List.of();
        }
        List<Sha> uneven = found.stream()
                .filter(sha -> survey.holders(sha).size() < survey.holdings().size())
                .toList();
        return copies(survey.placement(), survey, uneven, doubtful);
    }

    /** The replicas that a push's objects were copied to may all have been given up since. Its holder still has them. */
    private List<Uni<?>> copiesFromHolders(ObjectSurvey survey, List<Write> writes, Map<Sha, Problem> doubtful) {
        Placement into = survey.placement();
        List<Uni<?>> copies = new ArrayList<>();
        for (Write write : writes) {
            String holder = write.holder();
            if (holder == null || survey.holdings().containsKey(holder)) {
                continue;
            }
            List<Sha> absent = write.wants().stream()
                    .filter(sha -> survey.type(sha).isEmpty())
                    .toList();
            if (!absent.isEmpty()) {
                copies.add(inTime(into, spreader.toMajority(into, absent, into.target(), holder))
                        .onFailure()
                        .recoverWithUni(failure -> doubt(absent, Problem.of(failure), doubtful)));
            }
        }
        return copies;
    }

    private List<Uni<?>> copiesFromForks(ObjectSurvey survey, List<Write> writes, Map<Sha, Problem> doubtful) {
        Map<RepositoryId, Set<Sha>> absent = new HashMap<>();
        for (Write write : writes) {
            RepositoryId fork = write.from();
            if (fork != null) {
                write.wants().stream()
                        .filter(sha -> survey.type(sha).isEmpty())
                        .forEach(sha -> absent.computeIfAbsent(fork, id -> new HashSet<>())
                                .add(sha));
            }
        }
        return absent.entrySet().stream()
                .<Uni<?>>map(
                        fork -> copyFromFork(survey.placement(), fork.getKey(), List.copyOf(fork.getValue()), doubtful))
                .toList();
    }

    /** A fork that has been deleted gives only what pins wait for. One that cannot be asked leaves the objects in doubt. */
    private Uni<Void> copyFromFork(Placement into, RepositoryId fork, List<Sha> shas, Map<Sha, Problem> doubtful) {
        return catalog.placement(fork)
                .chain(placement -> surveyor.look(placement, shas))
                .chain(survey -> Loops.each(
                        copies(
                                into,
                                survey,
                                shas.stream()
                                        .filter(sha -> survey.type(sha).isPresent())
                                        .toList(),
                                doubtful),
                        copy -> copy))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithUni(() -> inTime(into, deletedForks.copyToMajority(into, fork)))
                .onFailure()
                .recoverWithUni(failure -> doubt(
                        shas,
                        // Its job shows this to callers who may not know of the fork.
                        Cause.UNAVAILABLE.because("A repository to copy from cannot be read ("
                                + Cause.of(Problem.of(failure)).label() + ")."),
                        doubtful));
    }

    /** One copy for each replica that is a source. The objects are known to exist, so they are in doubt until a majority has them. */
    private List<Uni<?>> copies(Placement into, ObjectSurvey source, List<Sha> shas, Map<Sha, Problem> doubtful) {
        Problem unfinished = unfinished(into);
        shas.forEach(sha -> doubtful.put(sha, unfinished));
        return shas.stream()
                .collect(Collectors.groupingBy(sha -> Collections.min(source.holders(sha))))
                .entrySet()
                .stream()
                .<Uni<?>>map(from -> inTime(
                                into,
                                spreader.toMajority(
                                        into,
                                        from.getValue(),
                                        source.placement().target(),
                                        from.getKey()))
                        .onFailure()
                        .recoverWithUni(failure -> doubt(from.getValue(), Problem.of(failure), doubtful)))
                .toList();
    }

    private Uni<Void> inTime(Placement into, Uni<Void> copy) {
        return copy.ifNoItem().after(copyWait).failWith(() -> unfinished(into));
    }

    private static Problem unfinished(Placement into) {
        return Cause.TIMEOUT.because(
                "Objects are still being copied to the replicas of repository " + into.id() + ". Try again shortly.");
    }

    private static Uni<Void> doubt(List<Sha> shas, Problem why, Map<Sha, Problem> doubtful) {
        shas.forEach(sha -> doubtful.put(sha, why));
        return Uni.createFrom().voidItem();
    }

    private static PreparedBatch conclude(ObjectSurvey survey, List<Sha> wants, Map<Sha, Problem> doubtful) {
        Placement placement = survey.placement();
        Problem tooFew = Cause.UNAVAILABLE.because(
                "Too few replicas of repository " + placement.id() + " hold the objects. Try again shortly.");
        Map<Sha, ObjectType> durable = new HashMap<>();
        for (Sha sha : wants) {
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
            throw Unchanged.after(tooFew);
        }
        return new PreparedBatch(placement, nodes, durable, doubtful);
    }
}

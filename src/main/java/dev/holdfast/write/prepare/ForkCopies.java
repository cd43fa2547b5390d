package dev.holdfast.write.prepare;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.write.request.Write;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Copies the objects that a write takes from a fork before the write is submitted, as is done with a push's pack. Prepare would
 * copy them too, but it holds the repository's lease, and so gives up after seconds. Here nothing is locked, and a copy takes as
 * long as its size needs.
 */
@Singleton
public class ForkCopies {
    private static final Duration HOUSEKEEP_WITHIN = Duration.ofDays(1);

    private final Database database;
    private final Catalog catalog;
    private final ObjectSurveyor surveyor;
    private final ObjectSpreader spreader;

    ForkCopies(Database database, Catalog catalog, ObjectSurveyor surveyor, ObjectSpreader spreader) {
        this.database = database;
        this.catalog = catalog;
        this.surveyor = surveyor;
        this.spreader = spreader;
    }

    /** The objects to copy, by the node whose replica of the fork has them. */
    private record Plan(ObjectSurvey into, ObjectSurvey fork, Map<String, List<Sha>> byHolder) {}

    /**
     * Fails only if a copy does. A repository that this node cannot ask is left to Prepare, which may run on a node that can, and
     * which also knows of deleted forks.
     */
    public Uni<Void> before(RepositoryId id, Write write) {
        RepositoryId fork = write.from();
        if (fork == null) {
            return Uni.createFrom().voidItem();
        }
        return look(id, write.wants())
                .chain(into -> plan(into, fork, write.wants()))
                .onFailure()
                .recoverWithItem(Optional.empty())
                .chain(plan -> plan.map(this::copy).orElse(Uni.createFrom().voidItem()));
    }

    private Uni<Optional<Plan>> plan(ObjectSurvey into, RepositoryId fork, List<Sha> wants) {
        List<Sha> lacking = wants.stream().filter(sha -> !into.durable(sha)).toList();
        return lacking.isEmpty()
                ? Uni.createFrom().item(Optional.empty())
                : look(fork, lacking).map(found -> Optional.of(new Plan(into, found, byHolder(found, lacking))));
    }

    /** Housekeeping is made due first, so that it finds the objects if the write is refused or never comes. */
    private Uni<Void> copy(Plan plan) {
        return Loops.each(
                plan.byHolder().entrySet(),
                source -> catalog.housekeepWithin(
                                database, plan.into().placement().id(), HOUSEKEEP_WITHIN)
                        .chain(() -> spreader.toMajority(
                                plan.into().placement(),
                                source.getValue(),
                                plan.fork().placement().target(),
                                source.getKey())));
    }

    private Uni<ObjectSurvey> look(RepositoryId id, List<Sha> shas) {
        return catalog.placement(id).chain(placement -> surveyor.look(placement, shas));
    }

    private static Map<String, List<Sha>> byHolder(ObjectSurvey fork, List<Sha> shas) {
        return shas.stream()
                .filter(sha -> fork.type(sha).isPresent())
                .collect(Collectors.groupingBy(sha -> Collections.min(fork.holders(sha))));
    }
}

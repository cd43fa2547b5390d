package dev.holdfast.write.prepare;

import dev.holdfast.model.ObjectType;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Placement;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Which replicas of a repository, all at its generation, hold which objects. A majority has answered.
 *
 * @param doubt why a replica that could be reached did not look, in which case nothing may be called missing
 */
public record ObjectSurvey(
        Placement placement,
        Map<String, Map<Sha, ObjectType>> holdings,
        @Nullable Problem doubt) {
    /** Empty if no replica that looked has it. */
    public Optional<ObjectType> type(Sha sha) {
        return holdings.values().stream()
                .map(objects -> objects.get(sha))
                .filter(Objects::nonNull)
                .findAny();
    }

    List<String> holders(Sha sha) {
        return holdings.entrySet().stream()
                .filter(entry -> entry.getValue().containsKey(sha))
                .map(Map.Entry::getKey)
                .toList();
    }

    boolean durable(Sha sha) {
        return placement.isMajority(holders(sha));
    }

    /** The replicas that hold all of these. */
    List<String> holdersOfAll(Collection<Sha> shas) {
        return holdings.entrySet().stream()
                .filter(entry -> entry.getValue().keySet().containsAll(shas))
                .map(Map.Entry::getKey)
                .toList();
    }
}

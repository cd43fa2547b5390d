package dev.holdfast.write.prepare;

import dev.holdfast.model.ObjectType;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Placement;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Which replicas of a repository hold which objects. A majority of the replicas has answered, each at the repository's generation.
 *
 * @param holdings the objects that each replica holds, by node
 * @param doubt why a replica that could be reached did not look. If there is a doubt, no object may be called missing
 */
public record ObjectSurvey(
        Placement placement,
        Map<String, Map<Sha, ObjectType>> holdings,
        @Nullable Problem doubt) {
    /** The object's type, or empty if no replica that looked has the object. */
    public Optional<ObjectType> type(Sha sha) {
        return holdings.values().stream()
                .map(objects -> objects.get(sha))
                .filter(Objects::nonNull)
                .findAny();
    }

    /** Whether some replica holds the object. */
    boolean shows(Sha sha) {
        return type(sha).isPresent();
    }

    List<String> holders(Sha sha) {
        return holdersOfAll(List.of(sha));
    }

    /** Those of the objects that some replica holds. */
    List<Sha> found(List<Sha> objects) {
        return objects.stream().filter(this::shows).toList();
    }

    /** Those of the objects that no replica holds. */
    List<Sha> absent(List<Sha> objects) {
        return objects.stream().filter(sha -> type(sha).isEmpty()).toList();
    }

    /** Picks one node to copy each object from, and groups the objects by that node. Absent objects are left out. */
    Map<String, List<Sha>> byHolder(List<Sha> objects) {
        return found(objects).stream().collect(Collectors.groupingBy(sha -> Collections.min(holders(sha))));
    }

    /** Whether a majority of the replicas holds the object. */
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

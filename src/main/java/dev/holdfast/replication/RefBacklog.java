package dev.holdfast.replication;

import dev.holdfast.model.Advance;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Version;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The committed changes of refs that this node has been told of, and that its replicas may not have written yet. Losing them costs only
 * time, because a replica can always converge from the ref log instead. Thread-safe.
 */
final class RefBacklog {
    /** Each repository's steps, by the generation that they lead to. */
    private final Map<RepositoryId, NavigableMap<Long, Step>> steps = new HashMap<>();

    private record Step(Advance advance, ReplicaTarget target) {}

    /** Adds the changes that lead to the target's version. Returns true if the repository had no backlog before. */
    synchronized boolean add(Advance advance, ReplicaTarget target) {
        boolean first = !steps.containsKey(target.id());
        steps.computeIfAbsent(target.id(), id -> new TreeMap<>())
                .put(target.version().generation(), new Step(advance, target));
        return first;
    }

    /** The changes that lead from a version to the target's version, in order. Empty unless there are some, and none is lacking. */
    synchronized Optional<List<RefChange>> between(Version from, ReplicaTarget target) {
        NavigableMap<Long, Step> known = steps.get(target.id());
        if (known == null || from.generation() >= target.version().generation()) {
            return Optional.empty();
        }
        List<RefChange> changes = new ArrayList<>();
        Version reached = from;
        for (Step step : known.subMap(from.generation(), false, target.version().generation(), true)
                .values()) {
            if (!step.advance().from().equals(reached)) {
                return Optional.empty();
            }
            changes.addAll(step.advance().changes());
            reached = step.target().version();
        }
        return reached.equals(target.version()) ? Optional.of(changes) : Optional.empty();
    }

    /** Where the repository's backlog ends. Empty if it has none. */
    synchronized Optional<ReplicaTarget> end(RepositoryId id) {
        return Optional.ofNullable(steps.get(id))
                .map(known -> known.lastEntry().getValue().target());
    }

    /** Forgets the changes up to the target's version. Returns true if the repository has later ones. */
    synchronized boolean dropThrough(ReplicaTarget target) {
        return steps.computeIfPresent(target.id(), (id, known) -> {
                    known.headMap(target.version().generation(), true).clear();
                    return known.isEmpty() ? null : known;
                })
                != null;
    }

    synchronized boolean isEmpty() {
        return steps.isEmpty();
    }
}

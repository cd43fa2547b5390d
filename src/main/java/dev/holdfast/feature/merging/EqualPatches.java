package dev.holdfast.feature.merging;

import dev.holdfast.disk.graph.HashedPath;
import dev.holdfast.disk.graph.History;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.diff.PatchId;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * Finds the commits whose patch an upstream commit has too, as {@code git cherry} does. The upstream may have many thousands of commits, so
 * the tests go from cheap to costly: the commit graph's filters, then the changed paths, and only then the changed lines.
 */
final class EqualPatches {
    private final ReadContext read;
    private final History history;
    private final Map<ObjectId, List<Integer>> byOutline = new HashMap<>();
    private final Map<TreePath, HashedPath> firstPaths = new HashMap<>();
    private final Map<Integer, ObjectId> patchIds = new HashMap<>();

    private EqualPatches(ReadContext read) throws IOException {
        this.read = read;
        this.history = read.history();
    }

    /** None of the commits may be a merge. A commit that changes no file is equal to no other. */
    static Set<Integer> among(ReadContext read, List<Integer> commits, List<Integer> upstream) throws IOException {
        if (upstream.isEmpty()) {
            return Set.of();
        }
        EqualPatches search = new EqualPatches(read);
        for (int commit : commits) {
            search.index(commit);
        }
        Set<Integer> equal = new HashSet<>();
        for (int other : upstream) {
            for (int commit : search.withSameOutline(other)) {
                if (search.patchId(commit).equals(search.patchId(other))) {
                    equal.add(commit);
                }
            }
        }
        return equal;
    }

    private void index(int commit) throws IOException {
        outline(commit).ifPresent(outline -> {
            byOutline.computeIfAbsent(outline.id(), id -> new ArrayList<>()).add(commit);
            firstPaths.computeIfAbsent(outline.firstPath(), path -> new HashedPath(path.bytes()));
        });
    }

    private List<Integer> withSameOutline(int other) throws IOException {
        for (HashedPath path : firstPaths.values()) {
            if (history.mayChange(other, path)) {
                return outline(other)
                        .map(outline -> byOutline.get(outline.id()))
                        .orElse(List.of());
            }
        }
        return List.of();
    }

    private Optional<PatchId.Outline> outline(int commit) throws IOException {
        return PatchId.outline(read, parentTree(commit), history.tree(commit));
    }

    private ObjectId patchId(int commit) throws IOException {
        ObjectId id = patchIds.get(commit);
        if (id == null) {
            id = PatchId.of(read, parentTree(commit), history.tree(commit));
            patchIds.put(commit, id);
        }
        return id;
    }

    private @Nullable ObjectId parentTree(int commit) throws IOException {
        int[] parents = history.parents(commit);
        return parents.length == 0 ? null : history.tree(parents[0]);
    }
}

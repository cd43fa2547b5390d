package dev.holdfast.feature.merging;

import dev.holdfast.feature.editing.FileAction;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.merging.trees.Conflict;
import dev.holdfast.feature.merging.trees.MergedTree;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Input;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * Applies a caller's resolutions to the conflicted trees of one merge. It gives a tree only if no conflict is left, and otherwise fails
 * with {@code merge_conflict}. Each resolution is used exactly once. Not thread-safe.
 */
public final class ConflictResolver {
    private final ReadContext read;
    private final Sha target;
    private final ConflictResolutions resolutions;
    private final List<FileAction> actions;
    private final BitSet used = new BitSet();
    private final Set<ConflictSides> resolved = new HashSet<>();

    /** @param target the tip that is merged into, which a refusal names */
    public ConflictResolver(ReadContext read, Sha target, ConflictResolutions resolutions) {
        this.read = read;
        this.target = target;
        this.resolutions = resolutions;
        this.actions = resolutions.actions().actions();
    }

    /** The conflicts that have been resolved so far. */
    public Set<ConflictSides> resolved() {
        return resolved;
    }

    /** For a merge that has only this one tree. */
    ObjectId resolve(MergedTree merged) throws IOException {
        return resolve(merged, null);
    }

    /**
     * For one commit of a rebase. A path may conflict in several commits, and the content that resolves the first would drop the changes of
     * the others. So each commit takes only the next put or delete of that path.
     */
    ObjectId resolveStep(MergedTree merged, ObjectId commit) throws IOException {
        return resolve(merged, commit);
    }

    void requireAllUsed() {
        int unused = used.nextClearBit(0);
        if (unused < actions.size()) {
            FileAction action = actions.get(unused);
            throw Input.invalid(
                    "resolutions[" + unused + "]." + (action.from() == null ? "path" : "from"),
                    "names " + ConflictedTree.subject(action).text()
                            + ", which has no conflict to resolve. A dry run without resolutions lists the conflicts");
        }
    }

    private ObjectId resolve(MergedTree merged, @Nullable ObjectId rebased) throws IOException {
        if (merged.conflicts().isEmpty()) {
            return merged.tree();
        }
        ConflictedTree tree = new ConflictedTree(read, merged);
        List<Integer> taken = new ArrayList<>();
        for (int i = used.nextClearBit(0); i < actions.size(); i = used.nextClearBit(i + 1)) {
            FileAction action = actions.get(i);
            if (tree.concerns(action) && (rebased == null || !tree.overwritesResolution(action))) {
                used.set(i);
                if (tree.note(action, "resolutions[" + i + "].")) {
                    taken.add(i);
                }
            }
        }
        if (rebased == null) {
            requireAllUsed();
        }
        List<Conflict> left = tree.conflicts().stream()
                .filter(conflict -> !tree.isResolved(conflict) || !resolutions.mayResolve(ConflictSides.of(conflict)))
                .toList();
        if (!left.isEmpty()) {
            // Without resolutions the list is Git's, which also has the old path of a file that both sides renamed.
            throw ConflictReport.of(
                    read, actions.isEmpty() ? tree.conflicts() : left, target, rebased, !actions.isEmpty());
        }
        tree.conflicts().forEach(conflict -> resolved.add(ConflictSides.of(conflict)));
        return resolutions.actions().applySome(read, merged.tree(), taken);
    }
}

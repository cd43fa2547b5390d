package dev.holdfast.feature.merging;

import dev.holdfast.feature.editing.FileActionInput;
import dev.holdfast.feature.editing.FileActionList;
import dev.holdfast.platform.errors.Input;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A caller's resolutions, checked.
 *
 * @param expected the only conflicts that the actions may resolve, or null for any
 */
public record ConflictResolutions(
        FileActionList actions, @Nullable Set<ConflictSides> expected) {

    public static ConflictResolutions check(
            @Nullable List<@Nullable FileActionInput> actions, @Nullable List<@Nullable SeenConflict> seen) {
        Set<ConflictSides> expected = new HashSet<>();
        for (int i = 0; seen != null && i < seen.size(); i++) {
            String field = "expected_conflicts[" + i + "]";
            expected.add(Input.required(field, seen.get(i)).check(field + "."));
        }
        return new ConflictResolutions(FileActionList.check("resolutions", actions), seen == null ? null : expected);
    }

    /** Whether there are actions, and the caller has not said which conflicts they are for. */
    public boolean fitAnyConflict() {
        return expected == null && !actions.actions().isEmpty();
    }

    public ConflictResolutions onlyFor(Set<ConflictSides> conflicts) {
        return new ConflictResolutions(actions, conflicts);
    }

    boolean mayResolve(ConflictSides conflict) {
        return expected == null || expected.contains(conflict);
    }
}

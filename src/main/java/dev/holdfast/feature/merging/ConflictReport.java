package dev.holdfast.feature.merging;

import dev.holdfast.feature.merging.trees.Conflict;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import java.util.List;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/** The refusal of a merge that has conflicts. It lists only the first ones if there are many, and says so. */
final class ConflictReport {
    private static final int MAX_CONFLICTS = 1000;
    private static final int MAX_PATH_CHARS = 256 << 10;

    private ConflictReport() {}

    /** @param rebased the commit at which a rebase has stopped */
    static Problem of(List<Conflict> conflicts, Sha target, @Nullable ObjectId rebased, boolean hadResolutions) {
        int listed = listable(conflicts);
        String what = rebased == null ? "The merge" : "The rebase of commit " + rebased.name();
        String paths = conflicts.size() == 1 ? "1 path" : conflicts.size() + " paths";
        String cut = listed < conflicts.size() ? " Only the first " + listed + " are listed." : "";
        String remedy = hadResolutions
                ? " Each lacks a resolution, would keep its markers, or is not the conflict that was expected."
                : " Send resolutions for them, or resolve them with git.";
        return ErrorCode.MERGE_CONFLICT
                .because(what + " has conflicts in " + paths + "." + cut + remedy + " Nothing was changed.")
                .with("conflicts", List.copyOf(conflicts.subList(0, listed)))
                .with("actual_sha", target);
    }

    private static int listable(List<Conflict> conflicts) {
        int listed = 0;
        long chars = 0;
        for (Conflict conflict : conflicts) {
            chars += conflict.path().length() + conflict.encodedPath().length();
            if (listed == MAX_CONFLICTS || chars > MAX_PATH_CHARS) {
                break;
            }
            listed++;
        }
        return listed;
    }
}

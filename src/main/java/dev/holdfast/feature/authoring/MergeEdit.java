package dev.holdfast.feature.authoring;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.merging.BranchMerge;
import dev.holdfast.feature.merging.ConflictResolutions;
import dev.holdfast.feature.merging.ConflictResolver;
import dev.holdfast.feature.merging.MergeOptions;
import dev.holdfast.feature.merging.MergeSource;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A merge into the branch.
 *
 * @param tipOnArrival where the branch was when the request came
 */
record MergeEdit(MergeSource source, MergeOptions options, ConflictResolutions resolutions, Sha tipOnArrival)
        implements Edit {
    @Override
    public List<Sha> inputs() {
        return Stream.concat(Stream.of(source.commit()), resolutions.actions().blobs().stream())
                .toList();
    }

    /** Resolutions may be large, and the edits of a turn travel in one request. */
    @Override
    public int perTurn() {
        return resolutions.actions().actions().isEmpty() ? 4 : 1;
    }

    @Override
    public NewTip apply(ReadContext read, RefName branch, @Nullable Sha tip) throws IOException {
        if (tip == null) {
            throw noSuchTarget(branch);
        }
        ConflictResolver resolver = new ConflictResolver(read, tip, resolutionsFor(read, branch, tip));
        BranchMerge.Result merged = new BranchMerge(read, branch, tip, source, options, resolver).run();
        return new NewTip(merged.tip(), merged.mergeBase());
    }

    static Problem noSuchTarget(RefName branch) {
        return ErrorCode.NOT_FOUND
                .because("There is no branch " + branch + " to merge into.")
                .with("field", "target");
    }

    /**
     * A resolution would undo a change to its file that landed while the merge waited for its turn. So if the caller has not said which
     * conflicts it saw, its resolutions are held to those that the merge had on arrival.
     */
    private ConflictResolutions resolutionsFor(ReadContext read, RefName branch, Sha tip) throws IOException {
        if (tip.equals(tipOnArrival) || !resolutions.fitAnyConflict()) {
            return resolutions;
        }
        if (!read.absent(List.of(tipOnArrival)).isEmpty()) {
            return resolutions.onlyFor(Set.of());
        }
        ConflictResolver onArrival = new ConflictResolver(read, tipOnArrival, resolutions);
        new BranchMerge(read, branch, tipOnArrival, source, options, onArrival).run();
        return resolutions.onlyFor(onArrival.resolved());
    }
}

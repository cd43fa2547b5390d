package dev.holdfast.feature.authoring;

import dev.holdfast.feature.editing.CommitDetails;
import dev.holdfast.feature.editing.FileActionList;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import java.io.IOException;
import java.util.List;
import java.util.NavigableMap;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;
import org.jspecify.annotations.Nullable;

/**
 * A commit that changes files.
 *
 * @param start the parent, if the branch does not exist
 */
record FileEdit(
        FileActionList actions,
        CommitDetails details,
        @Nullable Sha start) implements Edit {
    private static final int MAX_PER_TURN = 64;

    /** The edits of a turn travel to a replica in one request, of about this size at most. */
    private static final int BYTES_PER_TURN = 1 << 20;

    @Override
    public List<Sha> inputs() {
        return Stream.concat(Stream.ofNullable(start), actions.blobs().stream()).toList();
    }

    @Override
    public int perTurn() {
        long bytes = actions.size() + details.message().length();
        return (int) Math.max(1, Math.min(MAX_PER_TURN, BYTES_PER_TURN / bytes));
    }

    @Override
    public NewTip apply(ReadContext read, RefName branch, @Nullable Sha tip) throws IOException {
        Sha parent = tip != null ? tip : start;
        if (parent == null) {
            requireFirstBranch(read, branch);
        }
        ObjectId tree = actions.applyTo(read, parent == null ? null : read.tree(parent));
        List<ObjectId> parents = Stream.ofNullable(parent).map(Sha::objectId).toList();
        return new NewTip(details.write(read.drafts(), tree, parents), null);
    }

    /**
     * Keeps a mistyped name from beginning a history of its own. If the replica has the branch, it was made after its tip was read. The
     * compare-and-set then fails, and the edit is tried again on the new tip.
     */
    private static void requireFirstBranch(ReadContext read, RefName branch) throws IOException {
        NavigableMap<String, Ref> refs = read.replica().refs().visible();
        String first = refs.ceilingKey(Constants.R_HEADS);
        if (first != null && first.startsWith(Constants.R_HEADS) && !refs.containsKey(branch.value())) {
            throw ErrorCode.NOT_FOUND
                    .because("The branch " + branch
                            + " does not exist. To create it, give the revision to begin at as start.")
                    .with("field", "branch");
        }
    }
}

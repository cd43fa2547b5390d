package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.ResolvedRead;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.history.diff.DiffRange.Start;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Input;
import jakarta.ws.rs.QueryParam;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.jspecify.annotations.Nullable;

/** The revisions that a diff and a list of changes compare, taken as a {@code @BeanParam}. Each route declares its own {@code from}. */
public class DiffParameters {
    @QueryParam("to")
    @Parameter(required = true, description = "The new revision.")
    @Nullable
    String to;

    @QueryParam("merge_base")
    @Parameter(description = "Compares from the merge base of the two revisions, as `git diff from...to` does.")
    @Nullable
    Boolean mergeBase;

    /** The revisions to resolve: {@code to}, and then {@code from} if it names a commit. */
    List<Revision> revisions(@Nullable String from) {
        Revision head = Revision.parse("to", to);
        return switch (start(from)) {
            case EMPTY_TREE, FIRST_PARENT -> List.of(head);
            case FROM, MERGE_BASE -> List.of(head, Revision.parse("from", from));
        };
    }

    DiffRange range(@Nullable String from, ReadRequest request, ResolvedRead read) {
        List<Sha> commits = read.commits();
        return new DiffRange(start(from), commits.size() > 1 ? commits.get(1) : null, read.commit(), request.path());
    }

    /** A commit's merge base with its first parent is that parent. */
    private Start start(@Nullable String from) {
        if (from == null) {
            return Start.FIRST_PARENT;
        }
        boolean fromMergeBase = Boolean.TRUE.equals(mergeBase);
        if (!from.strip().equals(Sha.ZERO)) {
            return fromMergeBase ? Start.MERGE_BASE : Start.FROM;
        }
        if (fromMergeBase) {
            throw Input.invalid("merge_base", "needs a commit as `from`, but all zeros stand for the empty tree");
        }
        return Start.EMPTY_TREE;
    }
}

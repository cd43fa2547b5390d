package dev.holdfast.feature.authoring;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.util.List;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/** How to get from a branch's tip, whatever that is, to its next tip. An edit travels between nodes as JSON, and may be tried many times. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
@JsonSubTypes({
    @JsonSubTypes.Type(name = "files", value = FileEdit.class),
    @JsonSubTypes.Type(name = "merge", value = MergeEdit.class)
})
sealed interface Edit permits FileEdit, MergeEdit {
    /** The commit that the branch is to point at, with the merge base if the edit is a merge that has one. */
    record NewTip(ObjectId commit, @Nullable Sha mergeBase) {}

    /** The stored objects that the edit names, such as the commit to merge. They are kept from pruning until the write is over. */
    List<Sha> inputs();

    /** How many such edits may share one turn of the queue. The others wait for all of them, so this is low for slow edits. */
    int perTurn();

    /**
     * Makes the new tip among the read's drafts, or names a stored commit. Blocks. Throws a problem to refuse the edit.
     *
     * @param tip null if the branch does not exist
     */
    NewTip apply(ReadContext read, RefName branch, @Nullable Sha tip) throws IOException;
}

package dev.holdfast.feature.editing;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/** Changes to files, checked, in the order in which they are made. They travel between nodes as JSON. */
public record FileActions(List<FileActionInput> actions) {
    /** @param field the request's name for the list, for error messages */
    public static FileActions check(String field, @Nullable List<@Nullable FileActionInput> given) {
        throw new UnsupportedOperationException();
    }

    /** The stored files that the actions name by their SHA. */
    public List<Sha> blobs() {
        throw new UnsupportedOperationException();
    }

    /** The paths that the actions write or remove. */
    public Set<TreePath> paths() {
        throw new UnsupportedOperationException();
    }

    /** Makes the changed trees among the read's drafts, and returns the new root. Null stands for an empty tree. */
    public ObjectId applyTo(ReadContext read, @Nullable ObjectId tree) throws IOException {
        throw new UnsupportedOperationException();
    }
}

package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.eclipse.jgit.lib.ObjectId;

/** Finds the file that one added file was renamed from, as {@code git blame} does. Other added files do not compete for a source. */
public final class RenameSource {
    private RenameSource() {}

    /** The old file, which {@code newTree} no longer has. Empty if there is none, or if {@code path} is not an added file. */
    public static Optional<FileVersion> of(ReadContext read, ObjectId oldTree, ObjectId newTree, TreePath path)
            throws IOException {
        List<FileChange> candidates = ChangedFiles.between(read.reader(), oldTree, newTree, new TreePath("")).stream()
                .filter(change -> !change.after().exists() || change.path().equals(path.octets()))
                .toList();
        return RenameFinder.find(read.reader(), candidates).stream()
                .filter(change -> change.similarity() > 0)
                .map(FileChange::before)
                .findFirst();
    }
}

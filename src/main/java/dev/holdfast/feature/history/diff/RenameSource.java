package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
import dev.holdfast.feature.history.diff.ChangedFiles.Wanted;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.eclipse.jgit.lib.ObjectId;

/** Finds the file that one added file was renamed from, as {@code git blame} does. Other added files do not compete for a source. */
public final class RenameSource {
    private RenameSource() {}

    /** The old file, which {@code newTree} no longer has. Empty if there is none, or if {@code path} is not an added file. */
    public static Optional<FileVersion> of(ReadContext read, ObjectId oldTree, ObjectId newTree, TreePath path)
            throws IOException {
        Optional<Trees.Entry> added = Trees.find(read.reader(), newTree, path).filter(entry -> !entry.isDirectory());
        if (added.isEmpty()
                || Trees.find(read.reader(), oldTree, path)
                        .filter(entry -> !entry.isDirectory())
                        .isPresent()) {
            return Optional.empty();
        }
        try (ScopedClaim memory = new ScopedClaim(read.memory());
                SimilarityMeter similarities = new SimilarityMeter(read)) {
            ChangedFiles deleted = ChangedFiles.scan(read, memory, oldTree, newTree, Wanted.deleted());
            if (!deleted.isWithinLimits()) {
                throw tooLarge(path, "means comparing too many paths");
            }
            List<FileChange> candidates = new ArrayList<>(deleted.changes());
            candidates.add(new FileChange(
                    FileVersion.ABSENT,
                    new FileVersion(
                            path.octets(), added.get().mode(), added.get().id())));
            List<FileChange> changes = RenameFinder.find(similarities, candidates);
            if (similarities.isExhausted()) {
                throw tooLarge(path, "would read over 256 MiB of deleted files");
            }
            return changes.stream()
                    .filter(FileChange::isRename)
                    .map(FileChange::before)
                    .findFirst();
        }
    }

    private static Problem tooLarge(TreePath path, String why) {
        return ErrorCode.TOO_LARGE.because(
                "Finding where " + path.text() + " was renamed from " + why + ". Fetch the commits with git.");
    }
}

package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.diff.lines.HunkFormatter;
import dev.holdfast.feature.history.diff.lines.TextLines;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;
import org.eclipse.jgit.diff.Edit;
import org.jspecify.annotations.Nullable;

/** What comparing the two versions of one file has shown. */
sealed interface FileDiff {
    record Counts(long additions, long deletions) {
        static final Counts NONE = new Counts(0, 0);
    }

    /** Empty if the lines could not be counted. */
    Optional<Counts> counts();

    /** As in Git, a file is left out of a diff if nothing but ignored white space has changed. */
    default boolean hides(FileChange change) {
        return this instanceof Compared compared
                && compared.edits().isEmpty()
                && !change.changesMode()
                && !change.isRename();
    }

    /** At least one version is binary. */
    record Binary() implements FileDiff {
        @Override
        public Optional<Counts> counts() {
            return Optional.of(Counts.NONE);
        }
    }

    /** A text that is too large to compare. Its lines can still be counted if the other version has none. */
    record Oversized(@Nullable Counts counted) implements FileDiff {
        @Override
        public Optional<Counts> counts() {
            return Optional.ofNullable(counted);
        }
    }

    record Compared(TextLines before, TextLines after, List<Edit> edits, int context) implements FileDiff {
        @Override
        public Optional<Counts> counts() {
            long additions = 0;
            long deletions = 0;
            for (Edit edit : edits) {
                additions += edit.getLengthB();
                deletions += edit.getLengthA();
            }
            return Optional.of(new Counts(additions, deletions));
        }

        void writeHunks(OutputStream out) throws IOException {
            new HunkFormatter(before, after, context, out).write(edits);
        }
    }
}

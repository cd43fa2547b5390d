package dev.holdfast.feature.history.diff;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.Sha;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** One changed file, as the API shows it. */
@Schema(name = "Change")
public record ChangeView(
        @Schema(description = "The new path, or that of a deleted file. " + TreePath.TEXT)
        String path,

        @Schema(description = TreePath.ENCODED) String encodedPath,

        @Schema(description = "Null for an added file. " + TreePath.TEXT) @Nullable
        String oldPath,

        @Schema(description = TreePath.ENCODED) @Nullable String encodedOldPath,
        ChangeStatus status,
        @Schema(description = COUNT) @Nullable Long additions,
        @Schema(description = COUNT) @Nullable Long deletions,
        boolean binary,

        @Schema(description = "Git's mode, in octal. Null for an added file.") @Nullable
        String oldMode,

        @Schema(description = "Null for a deleted file.") @Nullable
        String newMode,

        @Schema(description = "Of the blob, or of a submodule's commit. Null for an added file.") @Nullable
        Sha oldSha,

        @Schema(description = "Null for a deleted file.") @Nullable
        Sha newSha,

        @Schema(
                description =
                        "The hunks, from the first `@@`. Null unless asked for, and for a binary or too large file. "
                                + TreePath.TEXT)
        @Nullable
        String patch,

        @Schema(description = "Whether the patch was cut, or left out because the file is too large.")
        boolean patchTruncated,

        @Schema(description = "In an interdiff: whether the old version of the file conflicts with the new base.")
        boolean conflicted) {
    /** How the OpenAPI document describes the parameter {@code patch}. */
    public static final String WITH_PATCH = "Adds each file's hunks.";

    private static final String COUNT =
            "In lines. It is 0 for a binary file, and null for a text file that is too large to compare.";
    private static final int MAX_PATCH_BYTES = 256 << 10;
    private static final int FIXED_JSON_BYTES = 400;

    public enum ChangeStatus {
        ADDED,
        DELETED,
        MODIFIED,
        RENAMED,
        TYPE_CHANGED;

        @JsonValue
        public String label() {
            return EnumLabels.of(this);
        }
    }

    static ChangeView of(FileChange change, FileDiff diff, boolean withPatch, boolean conflicted) throws IOException {
        FileVersion before = change.before();
        FileVersion after = change.after();
        TreePath path = new TreePath(change.path());
        TreePath oldPath = new TreePath(before.path());
        FileDiff.Counts counts = diff.counts().orElse(null);
        boolean binary = diff instanceof FileDiff.Binary;
        String patch = null;
        boolean truncated = withPatch && !binary;
        if (withPatch && diff instanceof FileDiff.Compared compared) {
            PatchBuffer hunks = new PatchBuffer();
            compared.writeHunks(hunks);
            patch = hunks.wholeLines();
            truncated = hunks.overflowed;
        }
        return new ChangeView(
                path.text(),
                path.encoded(),
                before.exists() ? oldPath.text() : null,
                before.exists() ? oldPath.encoded() : null,
                status(change),
                counts == null ? null : counts.additions(),
                counts == null ? null : counts.deletions(),
                binary,
                before.exists() ? before.mode().toString() : null,
                after.exists() ? after.mode().toString() : null,
                before.exists() ? Sha.of(before.id()) : null,
                after.exists() ? Sha.of(after.id()) : null,
                patch,
                truncated,
                conflicted);
    }

    /** About the size of this change as JSON. */
    long jsonBytes() {
        return FIXED_JSON_BYTES
                + jsonBytes(path)
                + jsonBytes(encodedPath)
                + jsonBytes(oldPath)
                + jsonBytes(encodedOldPath)
                + jsonBytes(patch);
    }

    private static long jsonBytes(@Nullable String text) {
        return text == null ? 0 : JsonStringEncoder.getInstance().quoteAsUTF8(text).length;
    }

    private static ChangeStatus status(FileChange change) {
        if (!change.hasBothSides()) {
            return change.after().exists() ? ChangeStatus.ADDED : ChangeStatus.DELETED;
        }
        if (change.isRename()) {
            return ChangeStatus.RENAMED;
        }
        return change.changesType() ? ChangeStatus.TYPE_CHANGED : ChangeStatus.MODIFIED;
    }

    /** Keeps the start of what is written to it. */
    private static final class PatchBuffer extends ByteArrayOutputStream {
        private boolean overflowed;

        @Override
        public synchronized void write(int octet) {
            if (room(1) > 0) {
                super.write(octet);
            }
        }

        @Override
        public synchronized void write(byte[] bytes, int offset, int length) {
            super.write(bytes, offset, room(length));
        }

        String wholeLines() {
            String text = toString(UTF_8);
            return text.substring(0, text.lastIndexOf('\n') + 1);
        }

        private int room(int wanted) {
            overflowed |= wanted > MAX_PATCH_BYTES - count;
            return Math.min(wanted, MAX_PATCH_BYTES - count);
        }
    }
}

package dev.holdfast.feature.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.Sha;
import java.io.IOException;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** One entry of a directory, as the API shows it. */
public record TreeEntry(
        @Schema(description = "Bytes that are not UTF-8 show as U+FFFD.")
        String name,

        @Schema(description = "The name's exact bytes, percent-encoded, to append to the directory's URL.")
        String encodedName,

        @Schema(description = "From the commit's root. " + TreePath.TEXT)
        String path,

        @Schema(description = TreePath.ENCODED) String encodedPath,
        EntryType type,
        @Schema(description = "Git's mode, in octal.") String mode,

        @Schema(description = "Of the blob, the tree, or the submodule's commit.")
        Sha sha,

        @Schema(description = "In bytes, for a file or a symbolic link.") @Nullable
        Long size,

        @Schema(
                description =
                        "As `git log -1 <rev> -- <path>` finds it. Null without `last_commit`, or if Git finds none.")
        @Nullable
        CommitView lastCommit) {

    public enum EntryType {
        FILE,
        DIRECTORY,
        SYMLINK,
        SUBMODULE;

        @JsonValue
        public String label() {
            return EnumLabels.of(this);
        }
    }

    /** The entry without its last commit. The path begins at the commit's root. */
    public static TreeEntry of(ObjectReader reader, byte[] fullPath, FileMode mode, ObjectId id) throws IOException {
        EntryType type = switch (mode.getBits() & FileMode.TYPE_MASK) {
            case FileMode.TYPE_TREE -> EntryType.DIRECTORY;
            case FileMode.TYPE_SYMLINK -> EntryType.SYMLINK;
            case FileMode.TYPE_GITLINK -> EntryType.SUBMODULE;
            default -> EntryType.FILE;
        };
        Long size = mode.getObjectType() == Constants.OBJ_BLOB ? reader.getObjectSize(id, Constants.OBJ_BLOB) : null;
        TreePath path = TreePath.of(fullPath);
        TreePath name = new TreePath(path.octets().substring(path.octets().lastIndexOf('/') + 1));
        String octal = "%06o".formatted(mode.getBits());
        return new TreeEntry(
                name.text(), name.encoded(), path.text(), path.encoded(), type, octal, Sha.of(id), size, null);
    }

    public TreeEntry withLastCommit(@Nullable CommitView commit) {
        return new TreeEntry(name, encodedName, path, encodedPath, type, mode, sha, size, commit);
    }

    /** The line that stands for a submodule, as in Git's diffs. The submodule's content is in another repository. */
    public static byte[] submoduleText(String commit) {
        return ("Subproject commit " + commit + "\n").getBytes(UTF_8);
    }
}

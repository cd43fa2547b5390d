package dev.holdfast.feature.merging.trees;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.feature.history.ObjectStart;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.Trees.Entry;
import dev.holdfast.feature.history.diff.ScopedClaim;
import dev.holdfast.feature.merging.lines.ContentMerge;
import dev.holdfast.feature.merging.lines.ContentMerge.Markers;
import dev.holdfast.feature.merging.trees.Conflict.Kind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.jspecify.annotations.Nullable;

/**
 * Merges the mode and the content of a file that both sides have. What cannot be merged by lines stays as ours has it. Attributes are not
 * read, and a submodule is never fast-forwarded, as in a bare repository.
 */
final class FileMerge {
    /** Stands in a virtual base for a text that is too large to merge. It equals neither side, so it cannot make a side look unchanged. */
    private static final byte[] UNKNOWN = "\0The merge bases' versions are too large to merge.\n".getBytes(UTF_8);

    private final ReadContext read;
    private final MergeLevel level;

    /** The conflict is null if the merge is clean. */
    record Result(Entry file, @Nullable Kind conflict) {}

    FileMerge(ReadContext read, MergeLevel level) {
        this.read = read;
        this.level = level;
    }

    /** Merges the entry's files, for its own path. */
    Result of(MergeEntry entry) throws IOException {
        return merge(
                entry.files,
                entry.isRenameTarget
                        ? markers(entry.oursPath, entry.theirsPath, level.markerSize())
                        : new Markers(level.label(Side.OURS), level.label(Side.THEIRS), level.markerSize()));
    }

    /** Merges a renamed file whose result may be merged once more, with another file at its new path. */
    Result ofRenamed(Stages files, String oursPath, String theirsPath) throws IOException {
        return merge(files, markers(oursPath, theirsPath, level.markerSize() + 1));
    }

    private Markers markers(String oursPath, String theirsPath, int size) {
        return new Markers(level.label(Side.OURS) + ":" + oursPath, level.label(Side.THEIRS) + ":" + theirsPath, size);
    }

    private Result merge(Stages files, Markers markers) throws IOException {
        Entry base = files.base();
        Entry ours = files.ours();
        Entry theirs = files.theirs();
        if (Stages.type(ours) != Stages.type(theirs)) {
            return unmerged(files, Kind.TYPE);
        }
        boolean takesTheirMode = sameMode(ours, theirs) || sameMode(ours, base);
        FileMode mode = (takesTheirMode ? theirs : ours).mode();
        Kind modeConflict = takesTheirMode || sameMode(theirs, base) ? null : Kind.MODE;
        if (ours.id().equals(theirs.id()) || ours.id().equals(base.id())) {
            return new Result(new Entry(mode, theirs.id()), modeConflict);
        }
        if (theirs.id().equals(base.id())) {
            return new Result(new Entry(mode, ours.id()), modeConflict);
        }
        return switch (Stages.type(ours)) {
            case FileMode.TYPE_GITLINK -> unmerged(files, Kind.SUBMODULE);
            case FileMode.TYPE_SYMLINK -> unmerged(files, textConflict(files));
            default -> {
                Result merged = mergeContent(files, mode, markers);
                yield merged.conflict() != null ? merged : new Result(merged.file(), modeConflict);
            }
        };
    }

    private Result mergeContent(Stages files, FileMode mode, Markers markers) throws IOException {
        boolean hasBase = Stages.type(files.base()) == FileMode.TYPE_FILE;
        ObjectId base = hasBase ? files.base().id() : Constants.EMPTY_BLOB_ID;
        List<byte[]> texts = new ArrayList<>();
        boolean tooLarge = false;
        try (ScopedClaim memory = new ScopedClaim(read.memory())) {
            for (ObjectId id : List.of(base, files.ours().id(), files.theirs().id())) {
                ObjectLoader blob = open(id);
                if (blob.getSize() > ContentMerge.MAX_BYTES) {
                    if (!level.isVirtual() || ObjectStart.isBinary(blob)) {
                        return binary(files, mode, base);
                    }
                    tooLarge = true;
                    continue;
                }
                memory.take(blob.getSize());
                byte[] content = blob.getCachedBytes(ContentMerge.MAX_BYTES);
                if (ObjectStart.isBinary(content, content.length)) {
                    return binary(files, mode, base);
                }
                texts.add(content);
            }
            if (tooLarge) {
                return new Result(new Entry(mode, insert(UNKNOWN)), Kind.BINARY);
            }
            ContentMerge.Result merged = ContentMerge.of(read, texts.get(0), texts.get(1), texts.get(2), markers);
            return new Result(new Entry(mode, insert(merged.content())), merged.clean() ? null : textConflict(files));
        }
    }

    /** To Git, a virtual base that keeps its own base's binary file has no conflict. */
    private Result binary(Stages files, FileMode mode, ObjectId base) throws IOException {
        if (!level.isVirtual()) {
            return new Result(new Entry(mode, files.ours().id()), Kind.BINARY);
        }
        return new Result(new Entry(mode, base.equals(Constants.EMPTY_BLOB_ID) ? insert(new byte[0]) : base), null);
    }

    private Result unmerged(Stages files, Kind conflict) {
        return new Result(level.isVirtual() ? files.base() : files.ours(), conflict);
    }

    private ObjectLoader open(ObjectId blob) throws IOException {
        return blob.equals(Constants.EMPTY_BLOB_ID)
                ? new ObjectLoader.SmallObject(Constants.OBJ_BLOB, new byte[0])
                : read.reader().open(blob, Constants.OBJ_BLOB);
    }

    private ObjectId insert(byte[] content) throws IOException {
        return read.drafts().insert(Constants.OBJ_BLOB, content);
    }

    private static Kind textConflict(Stages files) {
        return files.has(Side.BASE) ? Kind.CONTENT : Kind.ADD_ADD;
    }

    private static boolean sameMode(Entry one, Entry other) {
        return one.mode().getBits() == other.mode().getBits();
    }
}

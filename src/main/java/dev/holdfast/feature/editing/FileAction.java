package dev.holdfast.feature.editing;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.receive.EntryCheck;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Input;
import jakarta.ws.rs.DELETE;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/**
 * One change to a file, checked as far as it can be without a repository.
 *
 * @param from what a move takes away
 * @param base64 the content that a put brings
 * @param object the blob, or the submodule's commit, that a put names instead
 * @param mode null if a put keeps the file's mode
 */
public record FileAction(
        Kind kind,
        TreePath path,
        @Nullable TreePath from,
        @Nullable String base64,
        @Nullable Sha object,
        @Nullable Integer mode) {

    public enum Kind {
        PUT,
        MOVE,
        DELETE
    }

    /** The blob that the repository must have. A submodule's commit lies in another repository. */
    @Nullable
    Sha storedBlob() {
        return Objects.equals(mode, FileMode.TYPE_GITLINK) ? null : object;
    }

    /** @param prefix what precedes a field's name in an error, such as {@code actions[3].} */
    void applyTo(ReadContext read, TreeEditor tree, String prefix) throws IOException {
        Trees.Entry written = switch (kind) {
            case PUT -> put(read, tree, prefix);
            case MOVE -> tree.move(prefix + "from", requireNonNull(from), prefix + "path", path);
            case DELETE -> {
                tree.delete(prefix + "path", path);
                yield null;
            }
        };
        if (written != null) {
            requireHarmless(read, prefix + "path", written);
        }
    }

    private Trees.Entry put(ReadContext read, TreeEditor tree, String prefix) throws IOException {
        Optional<Trees.Entry> old = tree.find(path);
        if (old.filter(Trees.Entry::isDirectory).isPresent()) {
            throw Input.invalid(prefix + "path", "names the directory " + path.text() + ". Delete it first");
        }
        boolean bringsContent = base64 != null || object != null;
        if (old.filter(entry -> entry.mode() == FileMode.GITLINK).isPresent() && (mode == null || !bringsContent)) {
            throw Input.invalid(
                    prefix + "path",
                    "names the submodule " + path.text() + ". To replace it, give both a mode and what to store");
        }
        ObjectId id = bringsContent
                ? newContent(read, prefix + "blob_sha")
                : old.orElseThrow(() -> TreeEditor.nothingAt(prefix + "path", path))
                        .id();
        FileMode newMode = mode != null
                ? FileMode.fromBits(mode)
                : old.map(Trees.Entry::mode).orElse(FileMode.REGULAR_FILE);
        Trees.Entry file = new Trees.Entry(newMode, id);
        tree.put(prefix + "path", path, file);
        return file;
    }

    private ObjectId newContent(ReadContext read, String field) throws IOException {
        if (base64 != null) {
            return read.drafts().insert(Constants.OBJ_BLOB, Base64.getDecoder().decode(base64));
        }
        Sha named = requireNonNull(object);
        if (storedBlob() != null) {
            int type = typeOf(read, field, named);
            if (type != Constants.OBJ_BLOB) {
                throw Input.invalid(field, "must name a blob, and " + named + " is a " + Constants.typeString(type));
            }
        }
        return named.objectId();
    }

    private static int typeOf(ReadContext read, String field, Sha named) throws IOException {
        read.checkLimit();
        if (read.drafts().contains(named.objectId())) {
            return read.reader().open(named.objectId()).getType();
        }
        if (!read.absent(List.of(named)).isEmpty()) {
            throw Input.invalid(
                    field, "names " + named + ", which the repository does not have. Upload the blob first");
        }
        try (ObjectReader reader = read.replica().objects().unmeteredReader()) {
            return reader.open(named.objectId()).getType();
        }
    }

    /** The quarantine would refuse the same, but could not tell which action is to blame. */
    private void requireHarmless(ReadContext read, String field, Trees.Entry entry) throws IOException {
        List<byte[]> names = path.names();
        Optional<String> danger = EntryCheck.ofEntry(
                read.replica().objects(), read.reader(), names.get(names.size() - 1), entry.mode(), entry.id());
        if (danger.isPresent()) {
            throw Input.invalid(
                    field,
                    "is refused: " + path.text() + " " + danger.get() + ", which is a danger to whoever checks it out");
        }
    }
}

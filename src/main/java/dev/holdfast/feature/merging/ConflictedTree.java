package dev.holdfast.feature.merging;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.feature.editing.FileAction;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
import dev.holdfast.feature.merging.trees.Conflict;
import dev.holdfast.feature.merging.trees.MergedTree;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Input;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.util.RawParseUtils;

/**
 * Follows which conflicts of one merged tree a series of actions resolves. A put or a delete resolves the conflict at its path. A move or
 * a change of mode keeps the file's content, and so resolves it only if that has no markers. Paths are {@link TreePath#octets}.
 */
final class ConflictedTree {
    /** The ending of a file that was moved aside, because something of another type is at its own path. */
    private static final Pattern ASIDE = Pattern.compile("(?<=[^/])~(ours|theirs)(_\\d+)?$");

    private static final byte[] MARKER = "<<<<<<<".getBytes(ISO_8859_1);

    private final ReadContext read;
    private final ObjectId tree;
    private final List<Conflict> conflicts = new ArrayList<>();
    private final NavigableSet<String> conflicted = new TreeSet<>();

    /** The paths that files were moved aside from. They have no conflict of their own, but a resolution may need them. */
    private final Set<String> contested = new HashSet<>();

    private final Set<String> resolved = new HashSet<>();

    /** The conflicts whose files were moved away unresolved. No later action at the old path resolves them. */
    private final Set<String> carriedOff = new HashSet<>();

    ConflictedTree(ReadContext read, MergedTree merged) throws IOException {
        this.read = read;
        this.tree = merged.tree();
        for (Conflict conflict : merged.conflicts()) {
            String path = path(conflict);
            String ownPath = ASIDE.matcher(path).replaceFirst("");
            conflicted.add(path);
            contested.add(ownPath);
            Optional<Trees.Entry> occupant =
                    ownPath.equals(path) ? Optional.empty() : Trees.find(read.reader(), tree, new TreePath(ownPath));
            conflicts.add(occupant.map(entry -> conflict.withOccupant(Sha.of(entry.id())))
                    .orElse(conflict));
        }
    }

    /** The merge's conflicts. Each names what is at its contested path, because a resolution may replace that too. */
    List<Conflict> conflicts() {
        return conflicts;
    }

    /** The path that must have a conflict. A move's destination may be anywhere. */
    static TreePath subject(FileAction action) {
        return Objects.requireNonNullElse(action.from(), action.path());
    }

    boolean concerns(FileAction action) {
        String path = subject(action).octets();
        return conflicted.contains(path) || contested.contains(path);
    }

    boolean overwritesResolution(FileAction action) {
        return action.kind() != FileAction.Kind.MOVE
                && resolved.contains(action.path().octets());
    }

    /**
     * Takes the next action, which must {@linkplain #concerns concern} a conflict. Returns false if there is nothing for it to do.
     *
     * @param prefix what precedes a field's name in an error
     */
    boolean note(FileAction action, String prefix) throws IOException {
        TreePath subject = subject(action);
        String path = subject.octets();
        Sha blob = action.object();
        if (blob != null && hasMarkers(blob.objectId())) {
            throw Input.invalid(prefix + "blob_sha", "names a file with the conflict markers of this merge");
        }
        Optional<Trees.Entry> provisional =
                resolved.contains(path) ? Optional.empty() : Trees.find(read.reader(), tree, subject);
        boolean needless = action.kind() == FileAction.Kind.DELETE && provisional.isEmpty() && isOpen(path);
        boolean keepsContent = action.kind() != FileAction.Kind.DELETE && action.base64() == null && blob == null;
        if (keepsContent
                && provisional.isPresent()
                && hasMarkers(provisional.get().id())) {
            if (action.kind() == FileAction.Kind.MOVE) {
                carriedOff.add(path);
            }
        } else if (conflicted.contains(path)) {
            resolved.add(path);
        }
        if (conflicted.contains(path)) {
            // It is no directory in the tree, so a conflict below it is only the old path of a renamed file.
            return !needless;
        }
        for (String below : conflicted.subSet(path + "/", path + (char) ('/' + 1))) {
            if (action.kind() == FileAction.Kind.DELETE) {
                resolved.add(below);
            } else if (isOpen(below)) {
                carriedOff.add(below);
            }
        }
        return !needless;
    }

    /** The old path of a file that both sides renamed has nothing to resolve. */
    boolean isResolved(Conflict conflict) {
        String path = path(conflict);
        return (conflict.oursSha() == null && conflict.theirsSha() == null)
                || (resolved.contains(path) && !carriedOff.contains(path));
    }

    private boolean isOpen(String path) {
        return conflicted.contains(path) && !resolved.contains(path);
    }

    /** Only a file that this merge has made can have its markers. */
    private boolean hasMarkers(ObjectId id) throws IOException {
        if (!read.drafts().isDraft(id) || read.reader().open(id).getType() != Constants.OBJ_BLOB) {
            return false;
        }
        byte[] content = read.reader().open(id).getCachedBytes();
        for (int line = 0; line < content.length; line = RawParseUtils.nextLF(content, line)) {
            if (RawParseUtils.match(content, line, MARKER) >= 0) {
                return true;
            }
        }
        return false;
    }

    private static String path(Conflict conflict) {
        return TreePath.decode(conflict.encodedPath()).octets();
    }
}

package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
import dev.holdfast.feature.history.diff.ChangedFiles.Wanted;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * The files that differ between two trees, with renames, sorted by path. The same trees always give the same list, so a place in it is a
 * stable cursor. Only the files of the page that is asked for are compared line by line.
 */
public final class ChangeList {
    /** A page ends early once it has read this much of files. */
    private static final long MAX_READ_BYTES = 128 << 20;

    /** A page also ends early once it has this much JSON. */
    private static final int MAX_PAGE_BYTES = 4 << 20;

    /** A page is held as objects, as the replica's JSON and as the client's JSON. */
    private static final int COPIES_OF_PAGE = 4;

    private final ReadContext read;
    private final ObjectId newTree;
    private final TreePath within;
    private final List<FileChange> changes;
    private final Set<String> conflicted = new HashSet<>();

    private ChangeList(ReadContext read, ObjectId newTree, TreePath within, List<FileChange> changes) {
        this.read = read;
        this.newTree = newTree;
        this.within = within;
        this.changes = new ArrayList<>(changes);
    }

    /** The changes at or below a path. A null {@code oldTree} stands for the empty tree. */
    public static ChangeList between(ReadContext read, @Nullable ObjectId oldTree, ObjectId newTree, TreePath path)
            throws IOException {
        return new ChangeList(read, newTree, path, find(read, oldTree, newTree, path, ChangedFiles.MAX_FILES));
    }

    /**
     * A file may have been renamed into or out of the path, so renames are looked for in the whole trees. If those differ by more than a
     * scan's limits, renames are looked for only within the path.
     */
    static List<FileChange> find(
            ReadContext read, @Nullable ObjectId oldTree, ObjectId newTree, TreePath path, int maxFiles)
            throws IOException {
        ScopedClaim untilReadEnds = new ScopedClaim(read.memory());
        List<FileChange> changes = ChangedFiles.scan(
                        read, untilReadEnds, oldTree, newTree, Wanted.below(path, maxFiles))
                .changes();
        if (!path.isRoot() && oldTree != null && !changes.stream().allMatch(FileChange::hasBothSides)) {
            try (ScopedClaim memory = new ScopedClaim(read.memory())) {
                ChangedFiles whole = ChangedFiles.scan(read, memory, oldTree, newTree, Wanted.all());
                if (whole.isWithinLimits()) {
                    return RenameFinder.find(read, whole.changes()).stream()
                            .filter(change -> change.touches(path))
                            .toList();
                }
            }
        }
        return RenameFinder.find(read, changes);
    }

    /**
     * For an old tree that is a merge: marks the files that had conflicts. One that is not in the list is added, as its change from the
     * first of the merge's sides that has another version of it than the new tree.
     */
    public void showConflicts(List<TreePath> paths, List<ObjectId> sides) throws IOException {
        Set<String> listed = new HashSet<>();
        changes.forEach(change -> listed.addAll(change.paths()));
        for (TreePath path : paths) {
            conflicted.add(path.octets());
            if (!listed.contains(path.octets())) {
                addChangeFrom(sides, path);
            }
        }
        changes.sort(Comparator.comparing(FileChange::path));
    }

    public ChangePage page(boolean ignoreWhitespace, boolean patch, long offset, int limit) throws IOException {
        List<ChangeView> shown = new ArrayList<>();
        int next = (int) Math.min(offset, changes.size());
        long pageBytes = 0;
        try (FileComparer files = new FileComparer(read, FileComparer.USUAL_CONTEXT, ignoreWhitespace)) {
            while (next < changes.size()
                    && shown.size() < limit
                    && pageBytes < MAX_PAGE_BYTES
                    && files.bytesRead() < MAX_READ_BYTES) {
                FileChange change = changes.get(next++);
                FileDiff diff = files.compare(change);
                if (!diff.hides(change)) {
                    ChangeView view = ChangeView.of(
                            change, diff, patch, change.paths().stream().anyMatch(conflicted::contains));
                    long bytes = view.jsonBytes();
                    read.memory().take(COPIES_OF_PAGE * bytes);
                    pageBytes += bytes;
                    shown.add(view);
                }
            }
        }
        return new ChangePage(shown, next < changes.size() ? next : null);
    }

    private void addChangeFrom(List<ObjectId> sides, TreePath path) throws IOException {
        FileVersion after = file(newTree, path);
        for (ObjectId side : sides) {
            FileChange change = new FileChange(file(side, path), after);
            if ((change.changesContent() || change.changesMode()) && (within.isRoot() || change.touches(within))) {
                changes.add(change);
                return;
            }
        }
    }

    private FileVersion file(ObjectId tree, TreePath path) throws IOException {
        return Trees.find(read.reader(), tree, path)
                .filter(entry -> !entry.isDirectory())
                .map(entry -> new FileVersion(path.octets(), entry.mode(), entry.id()))
                .orElse(FileVersion.ABSENT);
    }
}

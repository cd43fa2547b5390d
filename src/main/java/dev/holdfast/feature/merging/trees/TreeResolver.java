package dev.holdfast.feature.merging.trees;

import static dev.holdfast.feature.history.Trees.Entry.ABSENT;
import static dev.holdfast.feature.merging.trees.Side.BASE;
import static dev.holdfast.feature.merging.trees.Side.OURS;
import static dev.holdfast.feature.merging.trees.Side.THEIRS;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees.Entry;
import dev.holdfast.feature.merging.trees.Conflict.Kind;
import dev.holdfast.feature.merging.trees.DirectoryListing.Named;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.jspecify.annotations.Nullable;

/**
 * The last step of a merge: decides each path, and writes the trees from the bottom up. A directory is decided before the file of the same
 * name, because it is in the file's way only if anything is left in it.
 */
final class TreeResolver {
    private final ReadContext read;
    private final MergeLevel level;
    private final FileMerge fileMerge;
    private final Map<String, Conflict> conflicts = new TreeMap<>();

    TreeResolver(ReadContext read, MergeLevel level, FileMerge fileMerge) {
        this.read = read;
        this.level = level;
        this.fileMerge = fileMerge;
    }

    MergedTree resolve(DirectoryListing root) throws IOException {
        byte[] tree = new Directory("", root).resolve();
        return new MergedTree(read.drafts().insert(Constants.OBJ_TREE, tree), List.copyOf(conflicts.values()));
    }

    private final class Directory {
        private final String prefix;
        private final DirectoryListing listing;
        private final List<Named> merged = new ArrayList<>();

        Directory(String prefix, DirectoryListing listing) {
            this.prefix = prefix;
            this.listing = listing;
        }

        byte[] resolve() throws IOException {
            read.checkLimit();
            for (MergeEntry entry : listing.differing()) {
                if (entry.settled != null) {
                    put(entry.name(), entry.settled);
                } else {
                    resolveFile(entry, resolveDirectory(entry));
                }
            }
            return listing.treeWith(merged);
        }

        /** Returns whether a directory remains at the entry's path. */
        private boolean resolveDirectory(MergeEntry entry) throws IOException {
            byte[] tree =
                    entry.content == null ? new byte[0] : new Directory(entry.path + "/", entry.content).resolve();
            if (tree.length > 0) {
                put(entry.name(), new Entry(FileMode.TREE, read.drafts().insert(Constants.OBJ_TREE, tree)));
            }
            return tree.length > 0;
        }

        private void resolveFile(MergeEntry entry, boolean directoryInTheWay) throws IOException {
            Stages files = entry.files;
            String name = entry.name();
            if (!files.has(OURS) && !files.has(THEIRS)) {
                // A conflict here would ask for a decision on the directory.
                report(name, directoryInTheWay ? null : entry.conflict, entry.originals, entry);
                return;
            }
            if (entry.prevailing != null && !files.has(entry.prevailing)) {
                return;
            }
            if (directoryInTheWay) {
                name = aside(name, entry.directories.has(OURS) ? THEIRS : OURS);
                entry.addConflict(Kind.DIRECTORY_FILE);
            }
            if (entry.prevailing == null && hasDistinctTypes(files) && !level.isVirtual()) {
                keepBothTypes(name, entry);
            } else {
                put(name, mergedFile(entry));
                report(name, entry.conflict, entry.originals, entry);
            }
        }

        private Entry mergedFile(MergeEntry entry) throws IOException {
            Stages files = entry.files;
            if (entry.prevailing != null) {
                return files.of(entry.prevailing);
            }
            if (hasDistinctTypes(files)) {
                return files.base();
            }
            if (files.has(OURS) && files.has(THEIRS)) {
                FileMerge.Result result = fileMerge.of(entry);
                entry.addConflict(result.conflict());
                return result.file();
            }
            Entry only = files.has(OURS) ? files.ours() : files.theirs();
            if (!files.has(BASE)) {
                return only;
            }
            entry.addConflict(Kind.MODIFY_DELETE);
            return level.isVirtual() ? files.base() : only;
        }

        /** A regular file makes way for a symbolic link or a submodule. Of those two, neither keeps the path. */
        private void keepBothTypes(String name, MergeEntry entry) {
            for (Side side : Side.BOTH) {
                Entry file = entry.files.of(side);
                boolean stays = Stages.type(entry.files.of(side.other())) == FileMode.TYPE_FILE;
                String ownName = stays ? name : aside(name, side);
                Stages own = entry.originals.with(side.other(), ABSENT);
                boolean hasMarkers = Stages.type(file) == FileMode.TYPE_FILE
                        && entry.conflict != null
                        && entry.conflict.mayHaveMarkers();
                put(ownName, file);
                report(
                        ownName,
                        hasMarkers ? entry.conflict : Kind.TYPE,
                        Stages.type(own.base()) == Stages.type(file) ? own : own.with(BASE, ABSENT),
                        entry);
            }
        }

        private String aside(String name, Side side) {
            return listing.reserveName(name + "~" + level.label(side));
        }

        private void put(String name, Entry entry) {
            if (!entry.equals(ABSENT)) {
                merged.add(new Named(name, entry));
            }
        }

        private void report(String name, @Nullable Kind kind, Stages files, MergeEntry entry) {
            if (kind != null) {
                TreePath path = new TreePath(prefix + name);
                conflicts.put(
                        path.octets(),
                        new Conflict(
                                path.text(),
                                path.encoded(),
                                kind,
                                sha(files, BASE),
                                sha(files, OURS),
                                sha(files, THEIRS),
                                sha(entry.atOldPaths, OURS),
                                sha(entry.atOldPaths, THEIRS),
                                null));
            }
        }
    }

    private static boolean hasDistinctTypes(Stages files) {
        return files.has(OURS) && files.has(THEIRS) && Stages.type(files.ours()) != Stages.type(files.theirs());
    }

    private static @Nullable Sha sha(Stages files, Side side) {
        return files.has(side) ? Sha.of(files.of(side).id()) : null;
    }
}

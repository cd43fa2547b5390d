package dev.holdfast.feature.merging.trees;

import static dev.holdfast.feature.merging.trees.Side.BASE;
import static dev.holdfast.feature.merging.trees.Side.OURS;
import static dev.holdfast.feature.merging.trees.Side.THEIRS;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.holdfast.feature.history.Trees.Entry;
import dev.holdfast.feature.merging.trees.Conflict.Kind;
import dev.holdfast.feature.merging.trees.SideChanges.Move;
import java.io.IOException;
import java.util.List;
import java.util.TreeMap;
import org.eclipse.jgit.lib.FileMode;

/** The second step of a merge: brings the versions of each renamed file together at its new path, and marks the renames that conflict. */
final class RenameResolver {
    private final FileMerge fileMerge;

    RenameResolver(FileMerge fileMerge) {
        this.fileMerge = fileMerge;
    }

    /** Our renames come first in the list. */
    void follow(List<Move> renames) throws IOException {
        for (List<Move> ofOneFile : renames.stream()
                .collect(groupingBy(rename -> rename.from().path, TreeMap::new, toList()))
                .values()) {
            Move first = ofOneFile.get(0);
            if (ofOneFile.size() == 1) {
                renamedByOne(first.side(), first.from(), first.to());
            } else {
                renamedByBoth(first.from(), first.to(), ofOneFile.get(1).to());
            }
        }
    }

    private void renamedByBoth(MergeEntry from, MergeEntry ours, MergeEntry theirs) throws IOException {
        if (ours.path.equals(theirs.path)) {
            ours.files = ours.files.with(BASE, from.files.base());
            ours.originals = ours.originals.with(BASE, from.files.base());
            from.dropFiles();
            return;
        }
        Stages files = new Stages(from.files.base(), ours.files.ours(), theirs.files.theirs());
        FileMerge.Result merged = fileMerge.ofRenamed(files, ours.path, theirs.path);
        // Both paths get the merged file. If it could not be merged at all, each keeps its own.
        boolean unmerged = merged.conflict() != null && merged.file().equals(files.ours());
        ours.files = ours.files.with(OURS, merged.file());
        theirs.files = theirs.files.with(THEIRS, unmerged ? files.theirs() : merged.file());
        from.addConflict(Kind.RENAME_RENAME);
        for (MergeEntry target : List.of(ours, theirs)) {
            target.addConflict(Kind.RENAME_RENAME);
            target.addConflict(merged.conflict());
        }
    }

    private void renamedByOne(Side side, MergeEntry from, MergeEntry to) throws IOException {
        Side other = side.other();
        boolean collides = to.files.has(other);
        if (!from.files.has(other)) {
            to.addConflict(Kind.RENAME_DELETE);
            if (!collides) {
                to.takeFile(BASE, from);
            }
            from.dropFiles();
        } else if (isRegular(from.files.of(other)) != isRegular(to.files.of(side))) {
            // The other side put something of another type at the old path. That stays there, as if it were new.
            to.takeFile(BASE, from);
            from.dropFile(BASE);
        } else if (collides) {
            mergeBeforeCollision(side, from, to);
            from.dropFiles();
        } else {
            to.takeFile(BASE, from);
            to.takeFile(other, from);
            from.dropFiles();
        }
    }

    /**
     * The other side has a file of its own at the new path, which the renamed file meets once it has been merged. If this first merge
     * leaves markers or only one side's version, and the second has no conflict of its own,
     * Git calls the whole clean. Here it is a conflict.
     */
    private void mergeBeforeCollision(Side side, MergeEntry from, MergeEntry to) throws IOException {
        FileMerge.Result merged = fileMerge.ofRenamed(
                from.files.with(side, to.files.of(side)),
                side == OURS ? to.path : from.path,
                side == THEIRS ? to.path : from.path);
        to.files = to.files.with(side, merged.file());
        to.atOldPaths = to.atOldPaths.with(side.other(), from.originals.of(side.other()));
        if (merged.conflict() != Kind.CONTENT) {
            to.addConflict(merged.conflict());
        } else if (to.prevailing != side.other()) {
            to.addConflict(Kind.ADD_ADD);
        }
    }

    private static boolean isRegular(Entry file) {
        return Stages.type(file) == FileMode.TYPE_FILE;
    }
}

package dev.holdfast.feature.merging.trees;

import static dev.holdfast.feature.merging.trees.Side.BASE;
import static dev.holdfast.feature.merging.trees.Side.OURS;
import static dev.holdfast.feature.merging.trees.Side.THEIRS;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.diff.ScopedClaim;
import dev.holdfast.feature.merging.trees.RemovedDirectories.Interest;
import dev.holdfast.feature.merging.trees.SideChanges.Move;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The first step of a merge: finds the paths at which three trees differ, and the renames that bear on them. A directory that only one side
 * changed is put off. It is opened only if that side turns out to need its renames, and otherwise the side's version is taken as it is.
 *
 * <p>It opens exactly the directories that Git opens. That shows in the result, because an opened directory is written anew: it loses its
 * zero-padded modes, and vanishes if it is empty.
 */
final class TreeComparison {
    private static final int MAX_ENTRIES = 250_000;
    private static final int MAX_DEPTH = 512;

    /** An entry without its path, with its places in the tables that find renames. */
    private static final int BYTES_PER_ENTRY = 600;

    /** If the search for renames makes the number of paths grow by this factor, Git closes again what holds no rename. */
    private static final int GROWTH_TO_CLOSE = 3;

    private final ReadContext read;
    private final ScopedClaim memory;
    private final SideChanges ours = new SideChanges(OURS);
    private final SideChanges theirs = new SideChanges(THEIRS);
    private final List<OneSided> oneSided = new ArrayList<>();
    private boolean putsOff = true;
    private int entries;
    private long paths;

    /** The merged root directory, still to be resolved, and the renames to follow in it. */
    record Result(DirectoryListing root, List<Move> renames) {}

    /**
     * Where in the trees the comparison is.
     *
     * @param keeper within a directory that one side removed, the other side
     * @param contested whether the keeper added a file to this removed directory, or to one above it
     */
    private record Place(int depth, @Nullable Side keeper, boolean contested) {
        static final Place ROOT = new Place(0, null, false);
    }

    /** An entry that is a directory in some input, and that only one side changed. */
    private record OneSided(MergeEntry entry, Side changer, Place place) {
        void settle() {
            entry.settleAs(changer);
        }
    }

    private TreeComparison(ReadContext read, ScopedClaim memory) {
        this.read = read;
        this.memory = memory;
    }

    static Result of(ReadContext read, ScopedClaim memory, Stages roots) throws IOException {
        TreeComparison comparison = new TreeComparison(read, memory);
        DirectoryListing root = comparison.open("", roots, Place.ROOT);
        return new Result(root, comparison.findRenames());
    }

    private List<Move> findRenames() throws IOException {
        long pathsBefore = paths;
        List<OneSided> putOff = List.copyOf(oneSided);
        putsOff = false;
        List<Move> renames = new ArrayList<>();
        for (SideChanges changes : List.of(ours, theirs)) {
            List<OneSided> own = putOff.stream()
                    .filter(directory -> directory.changer() == changes.side)
                    .toList();
            if (changes.needsRenames()) {
                for (OneSided next : HashOrder.of(own, directory -> directory.entry().path)) {
                    enter(next.entry(), next.place());
                }
                renames.addAll(changes.findRenames(read));
            } else {
                own.forEach(OneSided::settle);
            }
        }
        if (paths >= GROWTH_TO_CLOSE * pathsBefore && !ours.isOverLimit() && !theirs.isOverLimit()) {
            renames.removeIf(rename -> !rename.isRelevant());
            closeAllBut(renames);
        }
        return renames;
    }

    private void closeAllBut(List<Move> renames) {
        Set<String> needed = new HashSet<>();
        for (Move rename : renames) {
            String path = rename.to().path;
            while (needed.add(path)) {
                path = RemovedDirectories.parent(path);
            }
        }
        oneSided.stream()
                .filter(directory -> !needed.contains(directory.entry().path))
                .forEach(OneSided::settle);
    }

    private DirectoryListing open(String prefix, Stages trees, Place place) throws IOException {
        if (place.depth() > MAX_DEPTH) {
            throw TreeMerge.tooLarge("has directories that are nested more than " + MAX_DEPTH + " deep");
        }
        DirectoryListing listing = DirectoryListing.read(read, prefix, trees, this::count);
        memory.take(listing.commonBytes());
        paths += listing.size();
        Side keeper = place.keeper();
        boolean contested = place.contested()
                || (keeper != null && listing.differing().stream().anyMatch(entry -> entry.files.hasOnly(keeper)));
        Place here = new Place(place.depth(), keeper, contested);
        for (MergeEntry entry : listing.differing()) {
            visit(entry, here);
        }
        return listing;
    }

    private void visit(MergeEntry entry, Place place) throws IOException {
        Stages files = entry.files;
        Stages directories = entry.directories;
        if (directories.match(BASE, OURS) && directories.match(BASE, THEIRS)) {
            entry.settleAs(BASE);
            return;
        }
        entry.prevailing = files.match(OURS, THEIRS) ? OURS : onlyChanger(files);
        if (entry.prevailing != null && files.has(BASE) && files.has(OURS) && files.has(THEIRS)) {
            entry.settleAs(entry.prevailing);
            return;
        }
        note(entry, ours, place.contested());
        note(entry, theirs, place.contested());
        if (directories.isEmpty()) {
            return;
        }
        Side changer = place.contested() ? null : onlyChanger(entry);
        if (changer != null) {
            oneSided.add(new OneSided(entry, changer, place));
        }
        if (changer == null || !putsOff) {
            enter(entry, place);
        }
    }

    private void enter(MergeEntry entry, Place parent) throws IOException {
        Stages trees = entry.directories;
        Side keeper = parent.keeper();
        if (trees.has(BASE) && trees.has(OURS) != trees.has(THEIRS)) {
            keeper = trees.has(OURS) ? OURS : THEIRS;
        }
        entry.content = open(entry.path + "/", trees, new Place(parent.depth() + 1, keeper, parent.contested()));
    }

    private static void note(MergeEntry entry, SideChanges changes, boolean contested) {
        if (entry.directories.has(BASE) && !entry.directories.has(changes.side)) {
            changes.directories.put(entry.path, contested ? Interest.FOR_ANCESTOR : Interest.NONE);
        }
        if (contested && entry.files.hasOnly(changes.side.other())) {
            changes.directories.put(RemovedDirectories.parent(entry.path), Interest.FOR_ITSELF);
        }
        changes.note(entry, contested);
    }

    private static @Nullable Side onlyChanger(MergeEntry entry) {
        for (Side side : Side.BOTH) {
            if (entry.files.isEmpty() && entry.directories.hasOnly(side)) {
                return side;
            }
        }
        return onlyChanger(entry.files.has(BASE) ? entry.files : entry.directories);
    }

    private static @Nullable Side onlyChanger(Stages versions) {
        return versions.match(BASE, OURS) ? THEIRS : versions.match(BASE, THEIRS) ? OURS : null;
    }

    private void count(MergeEntry entry) {
        if (++entries > MAX_ENTRIES) {
            throw TreeMerge.tooLarge("has to look at over " + MAX_ENTRIES + " changed paths");
        }
        if (entry.path.length() > TreePath.MAX_BYTES) {
            throw TreeMerge.tooLarge("has a path of over " + TreePath.MAX_BYTES + " bytes");
        }
        memory.take(BYTES_PER_ENTRY + entry.path.length());
    }
}

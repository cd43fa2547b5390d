package dev.holdfast.feature.merging.trees;

import static dev.holdfast.feature.history.Trees.Entry.ABSENT;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
import dev.holdfast.feature.history.Trees.Entry;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.TreeFormatter;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;
import org.eclipse.jgit.util.Paths;
import org.jspecify.annotations.Nullable;

/**
 * The three versions of one directory, side by side. Most entries are the same in all three, and those stay in Git's own format, with no
 * object made for each. Modes are made canonical, as Git makes them in every directory that a merge opens.
 */
final class DirectoryListing {

    private static final Side[] SIDES = Side.values();

    private final Map<String, MergeEntry> differing = new LinkedHashMap<>();
    private byte[] common = new byte[0];
    private int commonCount;
    private @Nullable Set<String> takenNames;

    /** An entry of the merged directory. */
    record Named(String name, Entry entry) {
        private String sortKey() {
            return entry.isDirectory() ? name + "/" : name;
        }
    }

    /** Is told of each differing entry before the next is made, and throws to stop the work. */
    interface Limit {
        void count(MergeEntry entry);
    }

    private DirectoryListing() {}

    /** The prefix is empty, or the directory's path and a slash. */
    static DirectoryListing read(ReadContext read, String prefix, Stages trees, Limit limit) throws IOException {
        byte[] base = content(read, trees.base());
        byte[] ours = trees.match(Side.OURS, Side.BASE) ? base : content(read, trees.ours());
        byte[] theirs = trees.match(Side.THEIRS, Side.BASE) ? base : content(read, trees.theirs());
        CanonicalTreeParser[] inputs = {parser(base), parser(ours), parser(theirs)};
        DirectoryListing listing = new DirectoryListing();
        TreeFormatter common = new TreeFormatter(base.length);
        while (!(inputs[0].eof() && inputs[1].eof() && inputs[2].eof())) {
            if (areSame(inputs[0], inputs[1]) && areSame(inputs[0], inputs[2])) {
                copy(inputs[0], common);
                listing.commonCount++;
                for (CanonicalTreeParser input : inputs) {
                    input.next(1);
                }
            } else {
                listing.takeLeastName(prefix, inputs, limit);
            }
        }
        listing.common = common.toByteArray();
        return listing;
    }

    /** In the order in which Git visits them. A few may turn out to be the same in all inputs after all. */
    Collection<MergeEntry> differing() {
        return differing.values();
    }

    /** The number of different names in the three versions. */
    int size() {
        return commonCount + differing.size();
    }

    int commonBytes() {
        return common.length;
    }

    /** Reserves the name, or else the first of {@code name_0}, {@code name_1} and so on that no input has. */
    String reserveName(String name) {
        if (takenNames == null) {
            takenNames = new HashSet<>(differing.keySet());
            for (CanonicalTreeParser entries = parser(common); !entries.eof(); entries.next(1)) {
                takenNames.add(TreePath.of(Trees.name(entries)).octets());
            }
        }
        String free = name;
        for (int suffix = 0; !takenNames.add(free); suffix++) {
            free = name + "_" + suffix;
        }
        return free;
    }

    /** The tree of the common entries and these. */
    byte[] treeWith(List<Named> merged) {
        TreeFormatter tree = new TreeFormatter(common.length + 64 * merged.size());
        CanonicalTreeParser rest = parser(common);
        for (Named next :
                merged.stream().sorted(Comparator.comparing(Named::sortKey)).toList()) {
            byte[] name = next.name().getBytes(ISO_8859_1);
            for (; !rest.eof() && isBefore(rest, name, next.entry().mode()); rest.next(1)) {
                copy(rest, tree);
            }
            tree.append(name, next.entry().mode(), next.entry().id());
        }
        for (; !rest.eof(); rest.next(1)) {
            copy(rest, tree);
        }
        return tree.toByteArray();
    }

    /** A file and a directory of the same name sort apart in a tree, so an entry may get its versions in two calls. */
    private void takeLeastName(String prefix, CanonicalTreeParser[] inputs, Limit limit) {
        CanonicalTreeParser least = inputs[0];
        for (CanonicalTreeParser input : inputs) {
            if (least.eof() || (!input.eof() && compareNames(input, least) < 0)) {
                least = input;
            }
        }
        byte[] name = Trees.name(least);
        MergeEntry entry = differing.computeIfAbsent(TreePath.of(name).octets(), octets -> {
            MergeEntry created = new MergeEntry(prefix + octets);
            limit.count(created);
            return created;
        });
        for (int i = 0; i < SIDES.length; i++) {
            Side side = SIDES[i];
            CanonicalTreeParser input = inputs[i];
            if (!input.eof()
                    && Arrays.equals(input.getEntryPathBuffer(), 0, input.getNameLength(), name, 0, name.length)) {
                Entry version = new Entry(mode(input), input.getEntryObjectId());
                if (version.isDirectory()) {
                    entry.directories = entry.directories.with(side, version);
                } else {
                    entry.files = entry.files.with(side, version);
                    entry.originals = entry.files;
                }
                input.next(1);
            }
        }
    }

    private static byte[] content(ReadContext read, Entry tree) throws IOException {
        return tree.equals(ABSENT) || tree.id().equals(Constants.EMPTY_TREE_ID)
                ? new byte[0]
                : Trees.content(read.reader(), tree.id());
    }

    private static CanonicalTreeParser parser(byte[] tree) {
        CanonicalTreeParser entries = new CanonicalTreeParser();
        entries.reset(tree);
        return entries;
    }

    private static boolean areSame(CanonicalTreeParser one, CanonicalTreeParser other) {
        return !one.eof()
                && !other.eof()
                && one.getEntryRawMode() == other.getEntryRawMode()
                && one.idEqual(other)
                && compareNames(one, other) == 0;
    }

    private static int compareNames(CanonicalTreeParser one, CanonicalTreeParser other) {
        return Arrays.compareUnsigned(
                one.getEntryPathBuffer(), 0, one.getNameLength(), other.getEntryPathBuffer(), 0, other.getNameLength());
    }

    private static boolean isBefore(CanonicalTreeParser entry, byte[] name, FileMode mode) {
        byte[] own = entry.getEntryPathBuffer();
        int ownMode = entry.getEntryRawMode();
        return Paths.compare(own, 0, entry.getNameLength(), ownMode, name, 0, name.length, mode.getBits()) < 0;
    }

    private static void copy(CanonicalTreeParser entry, TreeFormatter to) {
        to.append(
                entry.getEntryPathBuffer(), 0, entry.getNameLength(), mode(entry), entry.idBuffer(), entry.idOffset());
    }

    /** Git takes a mode of no known type for a submodule's. */
    private static FileMode mode(CanonicalTreeParser entry) {
        FileMode mode = Trees.mode(entry);
        return mode.getObjectType() == Constants.OBJ_BAD ? FileMode.GITLINK : mode;
    }
}

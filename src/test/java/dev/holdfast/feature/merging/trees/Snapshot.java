package dev.holdfast.feature.merging.trees;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** The files of a commit, by path. Paths and contents have one character for each byte. */
final class Snapshot {
    static final String FILE = "100644";
    static final String EXECUTABLE = "100755";
    static final String SYMLINK = "120000";
    static final String SUBMODULE = "160000";

    /** An item of this mode is an empty directory, or the tree whose ID is its content. */
    static final String TREE = "40000";

    final SortedMap<String, Item> items = new TreeMap<>();

    /** Whether the modes of directories named {@code c} are written with a leading zero, as some old tools wrote them. */
    boolean padsModes;

    record Item(String mode, String content) {
        byte[] bytes() {
            return content.getBytes(ISO_8859_1);
        }
    }

    Snapshot copy() {
        Snapshot copy = new Snapshot();
        copy.items.putAll(items);
        copy.padsModes = padsModes;
        return copy;
    }

    Snapshot file(String path, String content) {
        return put(path, new Item(FILE, content));
    }

    Snapshot put(String path, String mode, String content) {
        return put(path, new Item(mode, content));
    }

    /** Replaces whatever is in the item's way. */
    Snapshot put(String path, Item item) {
        remove(path);
        for (int slash = path.indexOf('/'); slash >= 0; slash = path.indexOf('/', slash + 1)) {
            items.remove(path.substring(0, slash));
        }
        items.put(path, item);
        return this;
    }

    /** Removes a file or a directory. */
    Snapshot remove(String path) {
        items.remove(path);
        below(path).clear();
        return this;
    }

    Snapshot move(String from, String to) {
        return put(to, items.remove(from));
    }

    SortedMap<String, Item> below(String directory) {
        return items.subMap(directory + "/", directory + "0");
    }

    List<String> paths() {
        return List.copyOf(items.keySet());
    }
}

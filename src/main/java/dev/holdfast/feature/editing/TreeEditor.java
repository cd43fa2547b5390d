package dev.holdfast.feature.editing;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import java.util.Map;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.platform.errors.Input;
import org.eclipse.jgit.lib.Constants;
import java.io.IOException;
import java.util.TreeMap;
import org.eclipse.jgit.lib.ObjectId;
import dev.holdfast.platform.errors.ErrorCode;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;
import dev.holdfast.feature.history.TreePath;
import java.util.Optional;
import dev.holdfast.feature.history.Trees;
import java.util.ArrayList;
import org.eclipse.jgit.lib.FileMode;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import java.io.ByteArrayOutputStream;
import java.util.SortedMap;

/**
 * A tree that is being changed in memory. Only the directories on the changed paths are read, and each is written once. Their other
 * entries stay as they were, byte for byte. As in Git, a directory comes with its first file and goes with its last. Not thread-safe.
 *
 * <p>JGit's {@code DirCache} would read every directory, and rewrite old spellings of modes.
 */
final class TreeEditor implements AutoCloseable {
    /** An entry with its place in the map, and without the bytes of its name. */
    private static final int BYTES_PER_ENTRY = 200;

    private final ReadContext read;
    private final Node root;
    private long claimed;

    /** A file or a directory. */
    private static final class Node {
        final FileMode mode;

        /** The mode as the tree spells it. Old tools wrote {@code 040000} and {@code 100664}. */
        String spelling;

        /** Zeros for a new directory. Out of date for an open one, until that is written. */
        ObjectId id;

        /** Null unless this is an open directory. A directory's key ends with a slash, which gives Git's order. */
        @Nullable SortedMap<String, Node> children;

        Node(FileMode mode, String spelling, ObjectId id) {
            this.mode = mode;
            this.spelling = spelling;
            this.id = id;
        }

        Node(FileMode mode, ObjectId id) {
            this(mode, mode.toString(), id);
        }

        boolean isDirectory() {
            return mode.getObjectType() == Constants.OBJ_TREE;
        }

        String key(String name) {
            return isDirectory() ? name + "/" : name;
        }

        Trees.Entry entry() {
            return new Trees.Entry(mode, id);
        }
    }

    /** @param tree null for an empty one */
    TreeEditor(ReadContext read, @Nullable ObjectId tree) {
        this.read = read;
        this.root = new Node(FileMode.TREE, tree == null ? ObjectId.zeroId() : tree);
    }

    static Problem nothingAt(String field, TreePath path) {
        return Input.invalid(field, "names " + path.text() + ", which does not exist");
    }

    /** What is at the path. The ID of a directory may be out of date. */
    Optional<Trees.Entry> find(TreePath path) throws IOException {
        String[] names = names(path);
        List<Node> trail = trail(names);
        return trail.size() > names.length ? Optional.of(trail.get(names.length).entry()) : Optional.empty();
    }

    /** Adds a file, or replaces one. The caller has made sure that no directory is there. */
    void put(String field, TreePath path, Trees.Entry file) throws IOException {
        attach(field, path, new Node(file.mode(), file.id()));
    }

    /** Returns what was moved. */
    Trees.Entry move(String fromField, TreePath from, String toField, TreePath to) throws IOException {
        Node moved = detach(fromField, from);
        if (find(to).isPresent()) {
            throw Input.invalid(toField, "names " + to.text() + ", which exists already. Delete it first");
        }
        attach(toField, to, moved);
        return moved.entry();
    }

    void delete(String field, TreePath path) throws IOException {
        detach(field, path);
    }

    /** Puts the open directories among the read's drafts, each after those within it, and returns the root. */
    ObjectId write() throws IOException {
        List<Node> open = new ArrayList<>(List.of(root));
        for (int i = 0; i < open.size(); i++) {
            open(open.get(i)).values().stream().filter(child -> child.children != null).forEach(open::add);
        }
        for (int i = open.size() - 1; i >= 0; i--) {
            Node directory = open.get(i);
            directory.id = read.drafts().insert(Constants.OBJ_TREE, format(open(directory)));
            directory.spelling = FileMode.TREE.toString();
        }
        return root.id;
    }

    @Override
    public void close() {
        read.memory().giveBack(claimed);
    }

    private void attach(String field, TreePath path, Node node) throws IOException {
        String[] names = names(path);
        Node directory = root;
        for (int i = 0; i < names.length - 1; i++) {
            Node next = child(directory, names[i]);
            if (next == null) {
                next = new Node(FileMode.TREE, ObjectId.zeroId());
                add(directory, names[i], next);
            } else if (!next.isDirectory()) {
                String file = new TreePath(String.join("/", Arrays.copyOf(names, i + 1))).text();
                throw Input.invalid(field, "lies below " + file + ", which is not a directory. Delete that first");
            }
            directory = next;
        }
        add(directory, names[names.length - 1], node);
    }

    /** Also removes the directories that this leaves empty. */
    private Node detach(String field, TreePath path) throws IOException {
        String[] names = names(path);
        List<Node> trail = trail(names);
        if (trail.size() <= names.length) {
            throw nothingAt(field, path);
        }
        for (int depth = names.length - 1; depth >= 0; depth--) {
            SortedMap<String, Node> siblings = open(trail.get(depth));
            siblings.remove(trail.get(depth + 1).key(names[depth]));
            if (!siblings.isEmpty()) {
                break;
            }
        }
        return trail.get(names.length);
    }

    /** The root, and then the node of each name, as far as they exist. */
    private List<Node> trail(String[] names) throws IOException {
        read.checkLimit();
        List<Node> trail = new ArrayList<>(List.of(root));
        for (String name : names) {
            Node last = trail.get(trail.size() - 1);
            Node next = last.isDirectory() ? child(last, name) : null;
            if (next == null) {
                break;
            }
            trail.add(next);
        }
        return trail;
    }

    private @Nullable Node child(Node directory, String name) throws IOException {
        SortedMap<String, Node> children = open(directory);
        Node file = children.get(name);
        return file != null ? file : children.get(name + "/");
    }

    private void add(Node directory, String name, Node node) throws IOException {
        claim(BYTES_PER_ENTRY + name.length());
        open(directory).put(node.key(name), node);
    }

    private SortedMap<String, Node> open(Node directory) throws IOException {
        if (directory.children == null) {
            directory.children = directory.id.equals(ObjectId.zeroId()) ? new TreeMap<>() : parse(directory.id);
        }
        return directory.children;
    }

    private SortedMap<String, Node> parse(ObjectId tree) throws IOException {
        byte[] content = Trees.content(read.reader(), tree);
        SortedMap<String, Node> children = new TreeMap<>();
        CanonicalTreeParser entries = new CanonicalTreeParser();
        int start = 0;
        for (entries.reset(content); !entries.eof(); entries.next(1)) {
            claim(BYTES_PER_ENTRY + entries.getNameLength());
            int nameStart = entries.idOffset() - 1 - entries.getNameLength();
            String spelling = new String(content, start, nameStart - 1 - start, ISO_8859_1);
            String name = new String(content, nameStart, entries.getNameLength(), ISO_8859_1);
            Node node = new Node(Trees.mode(entries), spelling, entries.getEntryObjectId());
            // Only an adopted history can have such a tree.
            if (name.contains("/") || children.put(node.key(name), node) != null) {
                throw ErrorCode.INVALID_STATE.because("The tree " + tree.name()
                        + " cannot be changed, because it has a name twice or a name with a slash. Push a commit that repairs it.");
            }
            start = entries.idOffset() + Constants.OBJECT_ID_LENGTH;
        }
        return children;
    }

    private static byte[] format(SortedMap<String, Node> children) throws IOException {
        ByteArrayOutputStream tree = new ByteArrayOutputStream();
        byte[] id = new byte[Constants.OBJECT_ID_LENGTH];
        for (Map.Entry<String, Node> child : children.entrySet()) {
            Node node = child.getValue();
            String name = child.getKey().substring(0, child.getKey().length() - (node.isDirectory() ? 1 : 0));
            tree.write((node.spelling + " " + name + "\0").getBytes(ISO_8859_1));
            node.id.copyRawTo(id, 0);
            tree.write(id);
        }
        return tree.toByteArray();
    }

    private void claim(int bytes) {
        read.memory().take(bytes);
        claimed += bytes;
    }

    private static String[] names(TreePath path) {
        return path.octets().split("/", -1);
    }
}

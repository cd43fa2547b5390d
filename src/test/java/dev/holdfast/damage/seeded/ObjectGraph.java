package dev.holdfast.damage.seeded;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.harness.Unchecked;
import java.io.ByteArrayOutputStream;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.internal.storage.dfs.DfsRepositoryDescription;
import org.eclipse.jgit.internal.storage.dfs.InMemoryRepository;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.TreeFormatter;

/** Git objects in memory, and what each refers to. Once all are made, any thread may read them. */
final class ObjectGraph {
    private static final String PERSON = "Test <test@example.invalid> %d +0000\n";

    private final InMemoryRepository store = new InMemoryRepository(new DfsRepositoryDescription());
    private final ObjectInserter inserter = store.newObjectInserter();
    private final Map<String, List<String>> links = new HashMap<>();
    private final Map<String, Map<String, String>> trees = new HashMap<>();
    private long clock = 1_700_000_000;

    /** A tree of these texts by path. No name may begin with the name of a directory, as Git sorts those differently. */
    String tree(SortedMap<String, String> files) {
        Map<String, String> entries = new TreeMap<>();
        TreeFormatter tree = new TreeFormatter();
        for (String name : files.keySet().stream()
                .map(path -> path.split("/", 2)[0])
                .distinct()
                .toList()) {
            boolean file = files.containsKey(name);
            String sha = file ? add(Constants.OBJ_BLOB, files.get(name), List.of()) : tree(below(name + "/", files));
            tree.append(name, file ? FileMode.REGULAR_FILE : FileMode.TREE, ObjectId.fromString(sha));
            entries.put(name, sha);
        }
        String sha = add(Constants.OBJ_TREE, tree.toByteArray(), List.copyOf(entries.values()));
        trees.put(sha, entries);
        return sha;
    }

    String commit(String tree, List<String> parents, String message) {
        String person = PERSON.formatted(clock++);
        String text = "tree " + tree + "\n"
                + parents.stream().map(parent -> "parent " + parent + "\n").collect(Collectors.joining())
                + "author " + person + "committer " + person + "\n" + message;
        return add(
                Constants.OBJ_COMMIT,
                text,
                Stream.concat(Stream.of(tree), parents.stream()).toList());
    }

    String tag(String name, String commit) {
        String text = "object %s\ntype commit\ntag %s\ntagger %s\nRelease\n"
                .formatted(commit, name, PERSON.formatted(clock++));
        return add(Constants.OBJ_TAG, text, List.of(commit));
    }

    /** A tree's SHAs by name. */
    Map<String, String> entries(String tree) {
        return trees.get(tree);
    }

    List<String> links(String sha) {
        return links.get(sha);
    }

    Set<String> reach(Collection<String> roots) {
        return reach(roots, Set.of());
    }

    /** The roots and all that they lead to. A walk arrives at a dead end, and goes no further. */
    Set<String> reach(Collection<String> roots, Set<String> deadEnds) {
        Set<String> reached = new HashSet<>();
        Deque<String> pending = new ArrayDeque<>(roots);
        while (!pending.isEmpty()) {
            String sha = pending.pop();
            if (reached.add(sha) && !deadEnds.contains(sha)) {
                pending.addAll(links.get(sha));
            }
        }
        return reached;
    }

    /** A thin pack with deltas, as Git pushes it to a repository that has {@code known}. */
    byte[] pack(Collection<String> wanted, Collection<String> known) {
        return Unchecked.get(() -> {
            inserter.flush();
            ByteArrayOutputStream pack = new ByteArrayOutputStream();
            try (PackWriter writer = new PackWriter(store)) {
                writer.setThin(true);
                writer.setDeltaBaseAsOffset(true);
                writer.preparePack(NullProgressMonitor.INSTANCE, ids(wanted), ids(known));
                writer.writePack(NullProgressMonitor.INSTANCE, NullProgressMonitor.INSTANCE, pack);
            }
            return pack.toByteArray();
        });
    }

    private static SortedMap<String, String> below(String directory, SortedMap<String, String> files) {
        SortedMap<String, String> inside = new TreeMap<>();
        files.forEach((path, text) -> {
            if (path.startsWith(directory)) {
                inside.put(path.substring(directory.length()), text);
            }
        });
        return inside;
    }

    private String add(int type, String text, List<String> targets) {
        return add(type, text.getBytes(UTF_8), targets);
    }

    private String add(int type, byte[] content, List<String> targets) {
        String sha = Unchecked.get(() -> inserter.insert(type, content)).name();
        links.put(sha, targets);
        return sha;
    }

    private static Set<ObjectId> ids(Collection<String> shas) {
        return shas.stream().map(ObjectId::fromString).collect(Collectors.toSet());
    }
}

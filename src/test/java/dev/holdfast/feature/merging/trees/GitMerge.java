package dev.holdfast.feature.merging.trees;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.holdfast.feature.history.Trees;
import dev.holdfast.feature.merging.trees.MergeComparison.Pair;
import dev.holdfast.harness.Git;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.TreeFormatter;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;

/**
 * What {@code git merge-tree} says of one merge.
 *
 * @param conflicts for each conflicted path its three stages, of which some may be null
 * @param messages the types of Git's messages
 */
record GitMerge(boolean clean, String tree, Map<String, List<String>> conflicts, List<String> messages) {
    /** Leaves out a merge at which Git stops with a failed assertion of its own, as it does at a few rare mixtures of renames. */
    static Map<Pair, GitMerge> of(Git git, List<Pair> pairs) {
        String input = pairs.stream()
                .map(pair -> pair.ours() + " " + pair.theirs() + "\n")
                .collect(joining());
        Map<Pair, GitMerge> merges = new LinkedHashMap<>();
        String output;
        try {
            output = git.pipe(
                    input.getBytes(UTF_8),
                    "-c",
                    "merge.directoryRenames=false",
                    "merge-tree",
                    "--stdin",
                    "--messages",
                    "--allow-unrelated-histories");
        } catch (AssertionError e) {
            if (!e.getMessage().contains("Assertion")) {
                throw e;
            }
            if (pairs.size() > 1) {
                merges.putAll(of(git, pairs.subList(0, pairs.size() / 2)));
                merges.putAll(of(git, pairs.subList(pairs.size() / 2, pairs.size())));
            }
            return merges;
        }
        Iterator<String> fields = List.of(output.split("\0", -1)).iterator();
        pairs.forEach(pair -> merges.put(pair, parse(pair, fields)));
        return merges;
    }

    /** The tree that is left if every conflicted path is deleted. */
    String withoutConflicts(Pair pair, ObjectReader objects) throws IOException {
        return id(withoutConflicts(pair, objects, "", ObjectId.fromString(tree)))
                .name();
    }

    private TreeFormatter withoutConflicts(Pair pair, ObjectReader objects, String prefix, ObjectId directory)
            throws IOException {
        TreeFormatter kept = new TreeFormatter();
        for (var entry = new CanonicalTreeParser(null, objects, directory); !entry.eof(); entry.next(1)) {
            byte[] name = Trees.name(entry);
            String path = prefix + labelled(pair, new String(name, UTF_8));
            if (FileMode.TREE.equals(entry.getEntryRawMode())
                    && conflicts.keySet().stream().anyMatch(conflict -> conflict.startsWith(path + "/"))) {
                TreeFormatter below = withoutConflicts(pair, objects, path + "/", entry.getEntryObjectId());
                if (below.toByteArray().length > 0) {
                    kept.append(name, FileMode.TREE, id(below));
                }
            } else if (!conflicts.containsKey(path)) {
                kept.append(name, entry.getEntryFileMode(), entry.getEntryObjectId());
            }
        }
        return kept;
    }

    private static ObjectId id(TreeFormatter tree) {
        return tree.computeId(new ObjectInserter.Formatter());
    }

    /** Git names a file that it moves aside after the commit, and the store after the side. */
    private static String labelled(Pair pair, String path) {
        return path.replace(pair.ours(), "ours").replace(pair.theirs(), "theirs");
    }

    private static GitMerge parse(Pair pair, Iterator<String> fields) {
        boolean clean = fields.next().equals("1");
        String tree = fields.next();
        Map<String, List<String>> conflicts = new TreeMap<>();
        for (String stage = fields.next(); !stage.isEmpty(); stage = fields.next()) {
            String[] parts = stage.split("[ \t]", 4);
            String path = labelled(pair, parts[3]);
            conflicts
                    .computeIfAbsent(path, absent -> Arrays.asList(new String[3]))
                    .set(Integer.parseInt(parts[2]) - 1, parts[1]);
        }
        List<String> messages = new ArrayList<>();
        // The last field is empty, or holds advice on submodules.
        for (String paths = fields.next(); paths.matches("[0-9]+"); paths = fields.next()) {
            for (int left = Integer.parseInt(paths); left > 0; left--) {
                fields.next();
            }
            messages.add(fields.next());
            fields.next();
        }
        return new GitMerge(clean, tree, conflicts, messages);
    }
}

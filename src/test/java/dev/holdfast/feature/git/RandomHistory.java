package dev.holdfast.feature.git;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.harness.Git;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.TreeFormatter;

/** A seeded history in a bare repository: merges, several roots, stale and rewound branches, wrong clocks and all kinds of tags. */
final class RandomHistory {
    private static final long DAY = 86_400;
    /** Each is crossed by some histories: 1970, an ordinary year, 2038 and 2106. */
    private static final List<Long> ERAS = List.of(0L, 1_600_000_000L, 1L << 31, 1L << 32);

    private static final List<String> DIRECTORIES = List.of("", "", "a/", "a/b/", "a/b/c/", "d/", "d/b/");
    private static final List<String> PATTERNS =
            List.of("/*\n!/*/\n/a/\n!/a/*/\n", "b/\n!f1\n", "# one\nf[02]\n/d/\n", "/a/**/f*\n!c\n", "a/b\n*3\n");

    private final Git git;
    private final Random random;
    private final List<Revision> revisions = new ArrayList<>();
    private final SortedMap<String, Revision> branches = new TreeMap<>();
    private final List<Target> tags = new ArrayList<>();
    private final Map<String, String> refChanges = new TreeMap<>();
    private final boolean wrongClocks;
    private long clock;
    private int serial;

    private record Revision(ObjectId id, SortedMap<String, ObjectId> files) {}

    private record Target(ObjectId id, String type) {}

    RandomHistory(Git git, Random random) {
        this.git = git;
        this.random = random;
        this.clock = pick(ERAS) - 20 * DAY;
        this.wrongClocks = random.nextBoolean();
        move(
                "main",
                commit(
                        List.of(),
                        Map.of(
                                ".gitignore",
                                git.writeObject("blob", pick(PATTERNS).getBytes(UTF_8)))));
    }

    void grow(int changes) {
        for (int i = 0; i < changes; i++) {
            change();
        }
        String commands = refChanges.entrySet().stream()
                .map(ref -> "update " + ref.getKey() + " " + ref.getValue() + "\n")
                .collect(Collectors.joining());
        git.pipe(commands.getBytes(UTF_8), "update-ref", "--stdin");
        refChanges.clear();
    }

    private void change() {
        String branch = random.nextBoolean() ? "main" : pick(List.copyOf(branches.keySet()));
        Revision tip = branches.get(branch);
        switch (random.nextInt(20)) {
            case 0, 1 -> move("topic" + serial++, child(pick(revisions)));
            case 2 ->
                refChanges.put(
                        "refs/heads/stale" + serial++,
                        child(pick(revisions)).id().name());
            case 3, 4, 5 -> move(branch, merge(tip, List.of(pick(List.copyOf(branches.values())))));
            case 6 -> move(branch, merge(tip, List.of(pick(revisions), pick(revisions))));
            case 7 -> {
                if (random.nextInt(3) == 0) {
                    move(branch, child(pick(revisions)));
                } else {
                    move("root" + serial++, commit(List.of(), tip.files()));
                }
            }
            case 8, 9, 10 -> tag();
            default -> move(branch, child(tip));
        }
    }

    private void move(String branch, Revision tip) {
        branches.put(branch, tip);
        refChanges.put("refs/heads/" + branch, tip.id().name());
    }

    private Revision child(Revision parent) {
        return commit(List.of(parent), parent.files());
    }

    private Revision merge(Revision first, List<Revision> others) {
        List<Revision> parents = new ArrayList<>(List.of(first));
        Map<String, ObjectId> files = new TreeMap<>(first.files());
        for (Revision other : others) {
            if (!parents.contains(other)) {
                parents.add(other);
                files.putAll(other.files());
            }
        }
        return commit(parents, files);
    }

    private Revision commit(List<Revision> parents, Map<String, ObjectId> before) {
        SortedMap<String, ObjectId> files = new TreeMap<>(before);
        String directory = pick(DIRECTORIES);
        if (random.nextInt(12) == 0) {
            // The same trees and files then lie at two depths.
            files.keySet().removeIf(path -> path.startsWith("e/"));
            before.forEach((path, file) -> {
                if (path.startsWith("a/b/")) {
                    files.put("e/" + path.substring("a/b/".length()), file);
                }
            });
        } else {
            files.put(directory + "f" + random.nextInt(4), file());
        }
        clock += random.nextInt(3) * DAY;
        long date = wrongClocks && random.nextInt(6) == 0 ? pick(ERAS) + random.nextInt(-30, 30) * DAY : clock;
        String text = "tree " + tree(files).name() + "\n"
                + parents.stream()
                        .map(parent -> "parent " + parent.id().name() + "\n")
                        .collect(Collectors.joining())
                + "author A <a@example.invalid> 1 +0000\ncommitter C <c@example.invalid> " + date + " +0000\n\n"
                + serial++ + "\n";
        Revision revision = new Revision(git.writeObject("commit", text.getBytes(UTF_8)), files);
        revisions.add(revision);
        return revision;
    }

    private void tag() {
        Target target = switch (random.nextInt(12)) {
            case 0 -> new Target(file(), "blob");
            case 1 -> new Target(pick(List.copyOf(pick(revisions).files().values())), "blob");
            case 2 -> new Target(tree(new TreeMap<>(Map.of("f0", file(), "a/f1", file(), "a/b/f2", file()))), "tree");
            case 3 -> new Target(tree(pick(revisions).files()), "tree");
            case 4, 5 -> tags.isEmpty() ? new Target(file(), "blob") : pick(tags);
            default -> new Target(pick(revisions).id(), "commit");
        };
        String name = "v" + serial++;
        if (random.nextInt(4) > 0) {
            String text = "object %s\ntype %s\ntag %s\ntagger T <t@example.invalid> 1 +0000\n\n"
                    .formatted(target.id().name(), target.type(), name);
            target = new Target(git.writeObject("tag", text.getBytes(UTF_8)), "tag");
            tags.add(target);
        }
        refChanges.put("refs/tags/" + name, target.id().name());
    }

    /** Of a size at or next to a filter's limit, and like enough to the others to become a delta. */
    private ObjectId file() {
        String text = serial++ + " a line of text\n".repeat(100);
        return git.writeObject(
                "blob",
                text.substring(0, pick(List.of(10, 199, 200, 201, 1023, 1024))).getBytes(UTF_8));
    }

    private ObjectId tree(SortedMap<String, ObjectId> files) {
        TreeFormatter tree = new TreeFormatter();
        Map<String, SortedMap<String, ObjectId>> entries = new TreeMap<>();
        files.forEach((path, file) -> {
            String[] parts = path.split("/", 2);
            entries.computeIfAbsent(parts[0], name -> new TreeMap<>()).put(parts.length > 1 ? parts[1] : "", file);
        });
        entries.forEach((name, below) -> {
            if (below.containsKey("")) {
                tree.append(name, FileMode.REGULAR_FILE, below.get(""));
            } else {
                tree.append(name, FileMode.TREE, tree(below));
            }
        });
        return git.writeObject("tree", tree.toByteArray());
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}

package dev.holdfast.feature.merging.interdiff;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.harness.Git;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Two versions of a branch and the commits that they are built on, each as its files' contents by path. */
record Rebased(
        Map<String, String> oldBase,
        Map<String, String> oldHead,
        Map<String, String> newBase,
        Map<String, String> newHead) {
    /**
     * Upstream and the author edit, add, delete and rename the same few files, so many seeds conflict. The new head has upstream's changes,
     * the author's where they still apply, and perhaps a further one.
     */
    static Rebased random(long seed) {
        Random random = new Random(seed);
        Map<String, String> base = new TreeMap<>();
        IntStream.range(0, 6).forEach(i -> base.put("dir" + i % 2 + "/file" + i, lines("file " + i)));
        List<String> paths = List.copyOf(base.keySet());
        long author = random.nextLong();
        Map<String, String> newBase = changed(base, paths, "upstream", random.nextLong(), 3);
        Map<String, String> rebased = changed(newBase, paths, "author", author, 3);
        return new Rebased(
                base,
                changed(base, paths, "author", author, 3),
                newBase,
                changed(rebased, paths, "amended", random.nextLong(), random.nextInt(3)));
    }

    /** Twenty lines, each with the text and its number. */
    static String lines(String text) {
        return IntStream.range(0, 20).mapToObj(i -> text + " line " + i + ".\n").collect(Collectors.joining());
    }

    /** Writes the branches {@code <name>/old_base} and so on. Each base is the parent of its head, and the old base of the new one. */
    void write(Git git, String name) {
        git.pipe(commands(name).getBytes(UTF_8), "fast-import", "--quiet");
    }

    /** As {@link #write}, for {@code git fast-import}. */
    String commands(String name) {
        return commit(name, "old_base", null, oldBase)
                + commit(name, "old_head", "old_base", oldHead)
                + commit(name, "new_base", "old_base", newBase)
                + commit(name, "new_head", "new_base", newHead);
    }

    private static String commit(String name, String branch, String parent, Map<String, String> files) {
        StringBuilder commit = new StringBuilder(
                "commit refs/heads/%1$s/%2$s\ncommitter Test <test@example.invalid> 1700000000 +0000\ndata <<END\n%1$s %2$s\nEND\n"
                        .formatted(name, branch));
        commit.append(parent == null ? "" : "from refs/heads/" + name + "/" + parent + "\n")
                .append("deleteall\n");
        files.forEach((path, content) ->
                commit.append("M 100644 inline %s\ndata %d\n%s\n".formatted(path, content.length(), content)));
        return commit.toString();
    }

    private static Map<String, String> changed(
            Map<String, String> before, List<String> paths, String who, long seed, int changes) {
        Random random = new Random(seed);
        Map<String, String> files = new TreeMap<>(before);
        for (int i = 0; i < changes; i++) {
            String path = paths.get(random.nextInt(paths.size()));
            String line = " line " + random.nextInt(20) + ".";
            switch (random.nextInt(8)) {
                case 0 -> files.remove(path);
                case 1 -> files.compute(path + "-" + who, (moved, old) -> files.get(path));
                case 2 -> files.put("new/" + who + i, lines(who + i));
                default -> files.computeIfPresent(path, (same, text) -> text.replace(line, line + " " + who));
            }
            if (files.containsKey(path + "-" + who)) {
                files.remove(path);
            }
        }
        return files;
    }
}

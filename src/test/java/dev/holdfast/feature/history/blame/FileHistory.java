package dev.holdfast.feature.history.blame;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.harness.Git;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

/**
 * A seeded history of one file, which is edited, renamed and merged on several branches, at random dates. A version is a set of numbers,
 * with a line for each, in order. So if every number has a text of its own, two versions have only one shortest diff.
 */
final class FileHistory {
    private static final int NUMBERS = 600;
    private static final List<String> PATHS = List.of("file", "dir/file", "dir/deep/other", "dir");

    private final List<Version> versions = new ArrayList<>();
    private final StringBuilder stream = new StringBuilder();
    private final IntFunction<String> text;
    private final Random random;

    private record Version(String path, NavigableSet<Integer> numbers) {}

    FileHistory(int seed, IntFunction<String> text) {
        this.random = new Random(seed);
        this.text = text;
    }

    /** Writes the commits, of which the last becomes {@code main}, and gives the file's path in that one. */
    String write(Git git, int commits) {
        commit(
                new Version(
                        "file",
                        random.ints(NUMBERS, 0, NUMBERS).boxed().collect(Collectors.toCollection(TreeSet::new))),
                List.of());
        while (versions.size() < commits) {
            List<Integer> parents = random.ints(
                            1 + random.nextInt(5) / 2, Math.max(0, versions.size() - 5), versions.size())
                    .distinct()
                    .boxed()
                    .toList();
            commit(child(parents), parents);
        }
        git.pipe(stream.toString().getBytes(UTF_8), "fast-import", "--quiet", "--force");
        return versions.get(commits - 1).path();
    }

    private Version child(List<Integer> parents) {
        Version base = versions.get(parents.get(random.nextInt(parents.size())));
        NavigableSet<Integer> numbers = new TreeSet<>(base.numbers());
        for (int parent : parents) {
            int from = random.nextInt(NUMBERS);
            int to = from + random.nextInt(NUMBERS / 2);
            numbers.subSet(from, to).clear();
            numbers.addAll(versions.get(parent).numbers().subSet(from, to));
        }
        for (int edits = random.nextInt(4); edits > 0; edits--) {
            int from = random.nextInt(NUMBERS);
            int to = from + 1 + random.nextInt(8);
            numbers.subSet(from, to).clear();
            random.ints(random.nextInt(8), from, to).forEach(numbers::add);
        }
        return new Version(random.nextInt(8) == 0 ? PATHS.get(random.nextInt(PATHS.size())) : base.path(), numbers);
    }

    private void commit(Version version, List<Integer> parents) {
        versions.add(version);
        stream.append("commit refs/heads/main\nmark :%d\ncommitter Test <test@example.invalid> %d +0000\ndata 0\n"
                .formatted(versions.size(), random.nextLong(1L << 33)));
        for (int i = 0; i < parents.size(); i++) {
            stream.append((i == 0 ? "from :" : "merge :") + (parents.get(i) + 1) + "\n");
        }
        String content = version.numbers().stream().map(text::apply).collect(Collectors.joining("\n"));
        stream.append("deleteall\nM 100644 inline %s\ndata <<END\n%s\nEND\n".formatted(version.path(), content));
    }
}

package dev.holdfast.feature.housekeeping;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.harness.Git;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A seeded history with forks, merges, submodules and tags of every type, whose files make good deltas. */
final class RandomHistory {
    private static final int BRANCHES = 5;
    private static final int FILES = 8;

    final Git git = Git.init("", "--bare");
    /** Each comes after its parents. */
    final List<String> commits;

    final List<String> tags;
    private final Random random;

    RandomHistory(Random random, int size) {
        this.random = random;
        List<List<String>> files = new ArrayList<>();
        for (int file = 0; file < FILES; file++) {
            files.add(Stream.generate(this::line).limit(file == 0 ? 6000 : 30).collect(Collectors.toList()));
        }
        StringBuilder stream = new StringBuilder();
        int[] tips = new int[BRANCHES];
        for (int mark = 1; mark <= size; mark++) {
            int branch = Math.min(random.nextInt(BRANCHES), random.nextInt(BRANCHES));
            stream.append(commit(mark, tips[branch] == 0 ? mark - 1 : tips[branch], tips[random.nextInt(BRANCHES)]));
            int file = mark % 40 == 1 ? 0 : 1 + random.nextInt(FILES - 1);
            files.get(file).set(random.nextInt(30), line());
            stream.append("M 644 inline d%d/f%d\ndata <<END\n%sEND\n"
                    .formatted(file % 3, file, String.join("", files.get(file))));
            stream.append(random.nextInt(20) == 0 ? "M 160000 %040x module\n".formatted(mark) : "");
            stream.append("get-mark :%d\n".formatted(mark));
            tips[branch] = mark;
        }
        commits = git.pipe(stream.toString().getBytes(UTF_8), "fast-import", "--quiet", "--force")
                .lines()
                .toList();
        String tag = tag(any(1).get(0), "commit");
        String tree = git.run("rev-parse", any(1).get(0) + "^{tree}");
        String blob = git.pipe(line().getBytes(UTF_8), "hash-object", "-w", "--stdin");
        tags = List.of(tag(tag, "tag"), tag(tree, "tree"), tag(blob, "blob"));
    }

    List<String> any(int count) {
        List<String> shuffled = new ArrayList<>(commits);
        Collections.shuffle(shuffled, random);
        return shuffled.subList(0, count);
    }

    /** The times are out of order, as clocks are. */
    private String commit(int mark, int parent, int merged) {
        return "commit refs/heads/c%d\nmark :%d\ncommitter Test <test@example.invalid> %d +0000\ndata 0\n"
                        .formatted(mark % 2, mark, 1_600_000_000 + mark + random.nextInt(50))
                + (parent > 0 ? "from :" + parent + "\n" : "")
                + (merged > 0 && merged != parent && random.nextInt(6) == 0 ? "merge :" + merged + "\n" : "");
    }

    private String tag(String object, String type) {
        String text = "object %s\ntype %s\ntag t\ntagger Test <test@example.invalid> 1600000000 +0000\n\n";
        return git.pipe(text.formatted(object, type).getBytes(UTF_8), "mktag");
    }

    private String line() {
        return Long.toHexString(random.nextLong()) + Long.toHexString(random.nextLong()) + "\n";
    }
}

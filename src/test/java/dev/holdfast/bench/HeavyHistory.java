package dev.holdfast.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Unchecked;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A seeded history on {@code main} that costs as much for each commit as git/git does. There, a commit brings two files of 34 KB and two
 * trees of 16 KB on average, nine tenths of them as deltas in chains of up to 50, so the objects are 26 times as large as their pack.
 */
final class HeavyHistory {
    private static final int FILES = 2400;
    private static final List<String> DIRECTORIES = List.of("", "docs/", "tests/", "tests/", "commands/", "library/");
    private static final int LINE_BYTES = 40;
    private static final int MAX_FILE_BYTES = 400_000;
    private static final int MAX_HUNK_LINES = 80;

    private final Random random = new Random(1);
    private final List<String> words = Stream.generate(() -> Long.toString(random.nextInt(1 << 30), 36))
            .limit(1000)
            .toList();

    /** For each commit, its lines for {@code git fast-import}. */
    private final List<StringBuilder> changes;

    private int lastMark;

    private HeavyHistory(int commits) {
        changes = Stream.generate(StringBuilder::new).limit(commits).toList();
    }

    static Git of(int commits) {
        Git git = Git.init(Node.ADMIN_TOKEN, "--bare");
        Unchecked.run(() -> {
            Process importer = new ProcessBuilder("git", "fast-import", "--quiet", "--depth=50")
                    .directory(git.directory().toFile())
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            try (OutputStream out = new BufferedOutputStream(importer.getOutputStream())) {
                new HeavyHistory(commits).write(out);
            }
            assertThat(importer.waitFor()).isZero();
        });
        return git;
    }

    /** The importer makes each file a delta on the one before it, so all versions of a file come together, and the commits last. */
    private void write(OutputStream out) throws IOException {
        int[] sizes = IntStream.range(0, FILES)
                .map(file -> (int) Math.min(MAX_FILE_BYTES, 100 + 8000 * Math.exp(1.3 * random.nextGaussian())))
                .toArray();
        double weights = IntStream.of(sizes).mapToDouble(Math::sqrt).sum();
        for (int file = 0; file < FILES; file++) {
            // Large files change more often.
            long edits = Math.round(2.0 * changes.size() * Math.sqrt(sizes[file]) / weights);
            writeVersions(
                    DIRECTORIES.get(file % DIRECTORIES.size()) + word() + "-" + file + ".c", sizes[file], edits, out);
        }
        for (int commit = 0; commit < changes.size(); commit++) {
            String message = String.join("", lines(12));
            out.write("commit refs/heads/main\ncommitter Test <test@example.invalid> %d +0000\ndata %d\n%s%s\n"
                    .formatted(1_600_000_000 + 600L * commit, message.length(), message, changes.get(commit))
                    .getBytes(US_ASCII));
        }
    }

    private void writeVersions(String path, int size, long edits, OutputStream out) throws IOException {
        List<String> text = new ArrayList<>(lines(size / LINE_BYTES));
        IntStream edited = random.ints(edits, 1, changes.size()).distinct().sorted();
        for (int commit : IntStream.concat(IntStream.of(0), edited).toArray()) {
            int start = random.nextInt(text.size());
            int length = 1 + random.nextInt(Math.min(MAX_HUNK_LINES, 1 + text.size() / 4));
            text.subList(start, Math.min(text.size(), start + length)).clear();
            text.addAll(start, lines(length + random.nextInt(2)));
            byte[] content = String.join("", text).getBytes(US_ASCII);
            out.write(("blob\nmark :" + ++lastMark + "\ndata " + content.length + "\n").getBytes(US_ASCII));
            out.write(content);
            changes.get(commit).append("M 644 :" + lastMark + " " + path + "\n");
        }
    }

    private List<String> lines(int count) {
        return Stream.generate(
                        () -> Stream.generate(this::word).limit(5).collect(Collectors.joining(" ", "    ", ";\n")))
                .limit(count)
                .toList();
    }

    private String word() {
        return words.get(random.nextInt(words.size()));
    }
}

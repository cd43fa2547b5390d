package dev.holdfast.feature.history.diff;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.harness.Git;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/**
 * A seeded history of files that look like source code: functions with nested blocks, blank lines and lines that repeat. A change to
 * such a file can often be shown in several places, of which Git picks one.
 */
final class SourceHistory {
    private static final int FILES = 6;
    private static final List<String> COMMON = List.of("return result;", "check();", "count++;", "");

    private final Map<String, List<String>> files = new TreeMap<>();
    private final Random random;

    SourceHistory(long seed) {
        this.random = new Random(seed);
    }

    /** Writes the commits to {@code main}, and gives their SHAs, oldest first. */
    List<String> write(Git git, int commits) {
        StringBuilder stream = new StringBuilder();
        for (int commit = 0; commit < commits; commit++) {
            while (files.size() < FILES) {
                addFile();
            }
            repeat(3, this::change);
            stream.append(
                    "commit refs/heads/main\ncommitter Test <test@example.invalid> 1700000000 +0000\ndata 0\ndeleteall\n");
            files.forEach((path, lines) -> stream.append(
                    "M 100644 inline %s\ndata <<END\n%s\nEND\n".formatted(path, String.join("\n", lines))));
        }
        git.pipe(stream.toString().getBytes(UTF_8), "fast-import", "--quiet");
        return git.run("rev-list", "--reverse", "main").lines().toList();
    }

    private void addFile() {
        List<String> lines = new ArrayList<>();
        repeat(12, () -> lines.addAll(function()));
        files.put(path(), lines);
    }

    private void change() {
        String path = List.copyOf(files.keySet()).get(random.nextInt(files.size()));
        List<String> lines = files.get(path);
        int at = random.nextInt(lines.size());
        List<String> some = lines.subList(at, Math.min(lines.size() - 1, at + 1 + random.nextInt(12)));
        switch (random.nextInt(12)) {
            case 0 -> files.put(path(), files.remove(path));
            case 1 -> files.remove(path);
            case 2, 3 -> some.clear();
            case 4 -> lines.addAll(at, List.copyOf(some));
            case 5, 6 -> lines.addAll(at + lines.subList(at, lines.size()).indexOf("") + 1, function());
            case 7, 8 -> lines.addAll(at, block(1));
            case 9 -> {
                some.clear();
                lines.addAll(at, function());
            }
            default -> lines.set(at, statement(1));
        }
    }

    private List<String> function() {
        List<String> lines =
                new ArrayList<>(List.of("/**", " * Does " + word() + ".", " */", "int " + word() + "()", "{"));
        repeat(3, () -> lines.addAll(block(1)));
        lines.addAll(List.of("}", ""));
        return lines;
    }

    private List<String> block(int depth) {
        if (depth > 2 || random.nextBoolean()) {
            return List.of(statement(depth));
        }
        List<String> lines = new ArrayList<>(List.of("\t".repeat(depth) + "if (" + word() + ") {"));
        repeat(3, () -> lines.addAll(block(depth + 1)));
        lines.add("\t".repeat(depth) + "}");
        return lines;
    }

    private String statement(int depth) {
        String text = random.nextInt(3) == 0 ? COMMON.get(random.nextInt(COMMON.size())) : word() + "();";
        return text.isEmpty() ? "" : "\t".repeat(depth) + text;
    }

    private String path() {
        return "part" + random.nextInt(3) + "/" + word() + ".c";
    }

    private String word() {
        return "w" + Integer.toString(random.nextInt(1 << 20), 36);
    }

    /** At least once. */
    private void repeat(int atMost, Runnable step) {
        for (int left = random.nextInt(atMost); left >= 0; left--) {
            step.run();
        }
    }
}

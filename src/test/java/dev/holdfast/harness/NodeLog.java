package dev.holdfast.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;

/** What a node prints, kept in {@code target/node-logs} under the name of the test class that made the node. */
final class NodeLog {
    static final String BLOCKED_THREAD = "has been blocked for";

    /** Mutiny also drops a network's failure that comes just as its subscriber cancels, which does no harm. */
    private static final String DROPPED_BUG = "Mutiny had to drop the following exception: java.lang.";

    private static final List<String> FAULTS = List.of(BLOCKED_THREAD, "Unexpected failure", DROPPED_BUG);
    private static final List<NodeLog> all = new CopyOnWriteArrayList<>();
    private static final AtomicInteger count = new AtomicInteger();
    private static final int TAIL_LINES = 60;

    private final Path file = Path.of(
                    "target", "node-logs", LogCheck.testClass() + "-" + count.incrementAndGet() + ".log")
            .toAbsolutePath();
    private final List<String> allowed = new CopyOnWriteArrayList<>();
    private long runStart;
    private long checked;

    NodeLog() {
        Unchecked.run(() -> {
            Files.createDirectories(file.getParent());
            Files.writeString(file, "");
        });
        all.add(this);
    }

    static List<NodeLog> all() {
        return all;
    }

    ProcessBuilder.Redirect nextRun() {
        runStart = file.toFile().length();
        return ProcessBuilder.Redirect.appendTo(file.toFile());
    }

    /** Quarkus's last line of a start. Unlike an open port, it cannot come from another process. */
    boolean showsStart() {
        return from(runStart).contains("Installed features");
    }

    void allow(String text) {
        allowed.add(text);
    }

    String text() {
        return from(0);
    }

    String tail() {
        List<String> lines = text().lines().toList();
        return String.join("\n", lines.subList(Math.max(0, lines.size() - TAIL_LINES), lines.size()));
    }

    boolean hasGrown() {
        return file.toFile().length() > checked;
    }

    /** The first fault since the last call, with the lines that follow it. */
    Optional<String> newFault() {
        long start = checked;
        checked = file.toFile().length();
        String excerpt = from(start)
                .lines()
                .dropWhile(line -> !isFault(line))
                .limit(TAIL_LINES)
                .collect(Collectors.joining("\n"));
        return excerpt.isEmpty() ? Optional.empty() : Optional.of(file + ":\n" + excerpt);
    }

    @Override
    public String toString() {
        return file.toString();
    }

    private boolean isFault(String line) {
        return FAULTS.stream().anyMatch(line::contains) && allowed.stream().noneMatch(line::contains);
    }

    private String from(long offset) {
        return Unchecked.get(() -> {
            try (InputStream in = Files.newInputStream(file)) {
                in.skipNBytes(offset);
                return new String(in.readAllBytes(), UTF_8);
            }
        });
    }
}

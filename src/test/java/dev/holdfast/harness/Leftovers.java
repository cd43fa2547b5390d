package dev.holdfast.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.eclipse.jgit.util.FileUtils;

/**
 * Sees to it that no process and no temporary file outlives the test JVM. A shutdown hook tidies up. In case this JVM is
 * killed, a small shell also holds the IDs of our processes, and ends them when its input closes.
 */
public final class Leftovers {
    /** Nobody reads its output by the end. So SIGPIPE would stop it at the first process that is gone already, and spare the rest. */
    static final String WATCHDOG = "trap '' INT TERM PIPE; while read -r line; do pids=$line; done; kill -KILL $pids";

    private static final Set<ProcessHandle> processes = new HashSet<>();
    private static final Deque<Runnable> closers = new ArrayDeque<>();
    private static final Path root =
            Unchecked.get(() -> Files.createTempDirectory("holdfast-test-").toRealPath());
    private static final Process watchdog = Unchecked.get(() -> new ProcessBuilder("sh", "-c", WATCHDOG).start());

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(Leftovers::tidy));
    }

    private Leftovers() {}

    public static Path directory(String prefix) {
        return Unchecked.get(() -> Files.createTempDirectory(root, prefix + "-"));
    }

    public static synchronized void watch(ProcessHandle process) {
        processes.add(process);
        tellWatchdog();
        var unused = process.onExit().thenRun(() -> forget(process));
    }

    /** Runs at the end, the last one first. */
    static synchronized void atExit(Runnable closer) {
        closers.push(closer);
    }

    private static synchronized void forget(ProcessHandle process) {
        processes.remove(process);
        tellWatchdog();
    }

    private static void tellWatchdog() {
        new PrintStream(watchdog.getOutputStream(), true, UTF_8)
                .println(processes.stream()
                        .map(process -> Long.toString(process.pid()))
                        .collect(Collectors.joining(" ")));
    }

    private static void tidy() {
        List<Runnable> pending;
        synchronized (Leftovers.class) {
            pending = List.copyOf(closers);
        }
        pending.forEach(Runnable::run);
        Unchecked.run(() -> FileUtils.delete(root.toFile(), FileUtils.RECURSIVE | FileUtils.IGNORE_ERRORS));
    }
}

package dev.holdfast.feature.git;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Tool;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A kill does not show what a power loss would take. The order of the node's system calls does. */
class PowerLossIT {
    @Test
    void aPushesPackItsIndexAndTheirDirectoryAreSyncedBeforeCommit() throws IOException, InterruptedException {
        Node node = Node.shared();
        Repo repo = Repo.create(node);
        String replica = Pattern.quote(repo.directory().toString());
        Path trace = Leftovers.directory("trace").resolve("calls");
        Path messages = trace.resolveSibling("messages");
        Process strace = new ProcessBuilder(
                        Tool.STRACE.require(),
                        "-f",
                        "-y",
                        "-s",
                        "4096",
                        "-e",
                        "trace=/^(f(data)?sync|rename.*|writev?|send(to|msg))$",
                        "-o",
                        trace.toString(),
                        "-p",
                        Long.toString(node.process().pid()))
                .redirectError(messages.toFile())
                .start();
        Leftovers.watch(strace.toHandle());
        try {
            await().until(() -> !strace.isAlive() || Files.readString(messages).contains("attached"));
            assumeTrue(strace.isAlive(), "This user may not trace another process");
            repo.pushCommits("traced", 1);
        } finally {
            strace.destroy();
            strace.waitFor();
        }

        List<String> calls = Files.readAllLines(trace, StandardCharsets.ISO_8859_1);
        assertThat(List.of(
                        first(calls, "sync\\(\\d+<" + replica + "/holdfast-tmp/.*\\.pack>"),
                        first(calls, "sync\\(\\d+<" + replica + "/holdfast-tmp/.*\\.idx>"),
                        first(calls, "rename.*\"" + replica + "/objects/pack/[^/]*\\.idx\""),
                        first(calls, "sync\\(\\d+<" + replica + "/objects/pack>"),
                        // Nothing but Commit's statements tells PostgreSQL the ref's name.
                        first(calls, "<(socket|TCP).*refs/heads/traced")))
                .isSorted();
    }

    private static int first(List<String> calls, String pattern) {
        Predicate<String> matches = Pattern.compile(pattern).asPredicate();
        return IntStream.range(0, calls.size())
                .filter(i -> matches.test(calls.get(i)))
                .findFirst()
                .orElseThrow(() -> new AssertionError("No system call matches " + pattern));
    }
}

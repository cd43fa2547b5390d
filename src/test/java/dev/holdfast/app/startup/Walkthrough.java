package dev.holdfast.app.startup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Tool;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The three blocks of commands in the README's walkthrough, and one shell to type them into. Only the node's port is changed. */
public final class Walkthrough implements AutoCloseable {
    private static final Pattern BLOCK = Pattern.compile("```sh\n(.*?)```", Pattern.DOTALL);
    private static final Tool JQ = new Tool("jq");
    private static final String DONE = "end of block";

    /** The walkthrough sleeps until its job is done. This ends the shell if the job never will be. */
    private static final String GIVE_UP = """
            sleep() { if api GET /jobs/$JOB | grep -E '"state":"dead"|"attempts":[3-9]'; then exit 1; fi; command sleep "$1"; }
            """;

    private final List<String> blocks;
    private final Process shell;

    /** The shell starts in {@code home}, where the first command reads {@code data/admin-token}. */
    public Walkthrough(Node node, Path home) throws IOException {
        Tool.CURL.require();
        JQ.require();
        blocks = readBlocks(node.port());
        shell = startShell(home);
        type(GIVE_UP);
    }

    /** Types all three blocks, and checks what they print. {@code restart} runs where the README offers to restart the node. */
    public void follow(Runnable restart) throws IOException {
        assertThat(type(blocks.get(0))).isEmpty();
        assertThat(String.join("\n", type(blocks.get(1)))).contains("\"outcome\":\"written\"", "team/renamed.git");
        restart.run();
        assertOnlyThePinnedCommitIsLeft();
    }

    /** Types the last block, which may be typed any number of times. */
    public void assertOnlyThePinnedCommitIsLeft() throws IOException {
        assertThat(type(blocks.get(2)))
                .startsWith("reviewed", "base")
                .anyMatch(line -> line.matches(".*want \\w{40} not valid.*"))
                .endsWith("pruned");
    }

    List<String> blocks() {
        return blocks;
    }

    /** Gives what the commands printed. A command that fails ends the shell, and the test. */
    public List<String> type(String commands) throws IOException {
        new PrintStream(shell.getOutputStream(), true, UTF_8).println(commands + "echo '" + DONE + "'");
        BufferedReader output = shell.inputReader(UTF_8);
        List<String> lines = new ArrayList<>();
        for (String line = output.readLine(); !DONE.equals(line); line = output.readLine()) {
            assertThat(line).as("The shell ended after %s", lines).isNotNull();
            lines.add(line);
        }
        return lines;
    }

    @Override
    public void close() {
        shell.destroy();
    }

    private static List<String> readBlocks(int port) throws IOException {
        String readme = Files.readString(Path.of("README.md"));
        String section = readme.substring(readme.indexOf("## Keep a commit"), readme.indexOf("## What it does"));
        List<String> blocks = BLOCK.matcher(section.replace(":8080", ":" + port))
                .results()
                .map(block -> block.group(1))
                .toList();
        assertThat(blocks).hasSize(3);
        return blocks;
    }

    private static Process startShell(Path home) throws IOException {
        ProcessBuilder builder =
                new ProcessBuilder("sh", "-e").directory(home.toFile()).redirectErrorStream(true);
        builder.environment()
                .putAll(Map.of(
                        "TMPDIR", home.toString(), "GIT_CONFIG_GLOBAL", "/dev/null", "GIT_CONFIG_NOSYSTEM", "1"));
        Process shell = builder.start();
        Leftovers.watch(shell.toHandle());
        return shell;
    }
}

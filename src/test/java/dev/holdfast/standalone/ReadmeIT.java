package dev.holdfast.standalone;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Tool;
import dev.holdfast.harness.Unchecked;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Types the README's walkthrough into one shell, against a node that is given no settings but its ports and directory. */
class ReadmeIT {
    private static final Pattern BLOCK = Pattern.compile("```sh\n(.*?)```", Pattern.DOTALL);
    private static final String DONE = "end of block";

    @Test
    void aPinnedCommitSurvivesAForcePushARenameAPruneAndARestart() throws IOException {
        assumeFalse(Node.isNative(), "The native binary has no embedded stores");
        Tool.CURL.require();
        String readme = Files.readString(Path.of("README.md"));
        String walkthrough = readme.substring(readme.indexOf("## Keep a commit"), readme.indexOf("## What it does"));
        Path home = Leftovers.directory("readme");
        try (Node node =
                Node.standalone().env("HOLDFAST_DATA_DIR", home.resolve("data")).start()) {
            List<String> blocks = BLOCK.matcher(walkthrough.replace(":8080", ":" + node.port()))
                    .results()
                    .map(block -> block.group(1))
                    .toList();
            assertThat(blocks).hasSize(3);
            ProcessBuilder builder =
                    new ProcessBuilder("sh", "-e").directory(home.toFile()).redirectErrorStream(true);
            builder.environment()
                    .putAll(Map.of(
                            "TMPDIR", home.toString(), "GIT_CONFIG_GLOBAL", "/dev/null", "GIT_CONFIG_NOSYSTEM", "1"));
            Process shell = builder.start();
            Leftovers.watch(shell.toHandle());

            assertThat(type(shell, blocks.get(0))).isEmpty();
            assertThat(String.join("\n", type(shell, blocks.get(1))))
                    .contains("\"outcome\":\"written\"", "team/renamed.git");
            node.restart();
            assertThat(type(shell, blocks.get(2)))
                    .startsWith("reviewed", "base")
                    .anyMatch(line -> line.contains("not valid"))
                    .endsWith("pruned");
            shell.destroy();
        }
    }

    @Test
    void everyLinkBetweenThePagesLeadsSomewhere() throws IOException {
        Pattern link = Pattern.compile("]\\((?!\\w+:|#)([^)#]+)");
        try (Stream<Path> docs = Files.list(Path.of("docs"))) {
            assertThat(Stream.concat(Stream.of(Path.of("README.md")), docs)
                            .filter(page -> page.toString().endsWith(".md"))
                            .flatMap(page -> link.matcher(Unchecked.get(() -> Files.readString(page)))
                                    .results()
                                    .map(target -> page.resolveSibling(target.group(1)))))
                    .isNotEmpty()
                    .allMatch(Files::exists);
        }
    }

    /** Gives what the commands printed. A command that fails ends the shell, and the test. */
    private static List<String> type(Process shell, String commands) throws IOException {
        new PrintStream(shell.getOutputStream(), true, UTF_8).println(commands + "echo '" + DONE + "'");
        BufferedReader output = shell.inputReader(UTF_8);
        List<String> lines = new ArrayList<>();
        for (String line = output.readLine(); !DONE.equals(line); line = output.readLine()) {
            assertThat(line).as("The shell ended after %s", lines).isNotNull();
            lines.add(line);
        }
        return lines;
    }
}

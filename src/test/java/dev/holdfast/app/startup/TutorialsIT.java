package dev.holdfast.app.startup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Tool;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Runs the commands of the manual's tutorials, exactly as they are written but for the node's port. */
class TutorialsIT {
    private static final Pattern BLOCK = Pattern.compile("```sh\n(.*?)```", Pattern.DOTALL);

    private final Node node = Node.shared();

    @Test
    void aReviewToolMergesWithoutAClone() throws Exception {
        String output = run("docs/review-tool.md", """
                api "/repositories/$UP/commits/main/files" | jq -c 'map(.name)'
                api "/repositories/$UP/commits/main" | jq -r 'select(.sha == "'$MERGED'" and (.parents | length) == 2) | "merged"'
                """);

        assertThat(output.lines()).containsSubsequence("[\"settings\"]", "[\"LICENSE\",\"settings\"]", "merged");
        assertThat(output).contains("main is protected");
        assertThat(output.lines()).containsSubsequence("    \"relative_path\": \"forks/shop.git\",", "[]");
        assertThat(statusesOfErrors(output)).containsExactly("404", "404");
    }

    @Test
    void anAgentCommitsOnceAndIsRewound() throws Exception {
        String output = run("docs/agent.md", "");

        List<String> shas = Pattern.compile("^\"[0-9a-f]{40}\"$", Pattern.MULTILINE)
                .matcher(output)
                .results()
                .map(MatchResult::group)
                .toList();
        assertThat(shas).as(output).hasSize(7);
        assertThat(shas.get(2)).isEqualTo(shas.get(1));
        assertThat(output.lines())
                .containsSubsequence(
                        "ref_denied",
                        "[\"docs/plan.md\",\"fixtures/sample.bin\"]",
                        "[\"refs/heads/agent/7/stray\",\"refs/heads/agent/7/tests\"]",
                        "[]",
                        "[[\"agent/7/tests\",\"Step 2\\n\"],[\"main\",\"Plan the tests\\n\"]]");
        assertThat(statusesOfErrors(output)).isEmpty();
    }

    private static List<String> statusesOfErrors(String output) {
        return Pattern.compile("\"status\":(\\d+)")
                .matcher(output)
                .results()
                .map(status -> status.group(1))
                .toList();
    }

    /** Gives what the page's commands, and then the further ones, print. A command that fails ends the shell, and the test. */
    private String run(String page, String further) throws Exception {
        Tool.CURL.require();
        new Tool("jq").require();
        Path home = Leftovers.directory("tutorial");
        Files.writeString(Files.createDirectory(home.resolve("data")).resolve("admin-token"), node.token());
        String commands = BLOCK.matcher(Files.readString(Path.of(page)).replace(":8080", ":" + node.port()))
                .results()
                .map(block -> block.group(1))
                .collect(Collectors.joining("", "", further));
        ProcessBuilder builder = new ProcessBuilder("bash", "-e", "-o", "pipefail", "-c", commands)
                .directory(home.toFile())
                .redirectErrorStream(true);
        builder.environment()
                .putAll(Map.of(
                        "TMPDIR", home.toString(), "GIT_CONFIG_GLOBAL", "/dev/null", "GIT_CONFIG_NOSYSTEM", "1"));
        Process shell = builder.start();
        Leftovers.watch(shell.toHandle());
        String output = new String(shell.getInputStream().readAllBytes(), UTF_8);
        assertThat(shell.waitFor()).as(output).isZero();
        return output;
    }
}

package dev.holdfast.app.startup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.SilentDamage;
import dev.holdfast.harness.Tool;
import dev.holdfast.harness.Unchecked;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Types the README's walkthrough into one shell, against a node that is given no settings but its ports and directory. Also checks the
 * manual's links.
 */
class ReadmeIT {
    private static final Pattern BLOCK = Pattern.compile("```sh\n(.*?)```", Pattern.DOTALL);
    private static final Pattern LINK = Pattern.compile("]\\((?!\\w+:)([^)#]*)(?:#([^)]+))?\\)");
    private static final Pattern HEADING = Pattern.compile("^#+ (.+)$", Pattern.MULTILINE);
    private static final Tool JQ = new Tool("jq");
    private static final String DONE = "end of block";
    private static final String INIT = "git init -q -b main";
    private static final String COUNT_COMMITS = "git rev-list --count $REVIEWED\n";

    /** The walkthrough sleeps until its job is done. This ends the shell if the job never will be. */
    private static final String GIVE_UP = """
            sleep() { if api GET /jobs/$JOB | grep -E '"state":"dead"|"attempts":[3-9]'; then exit 1; fi; command sleep "$1"; }
            """;

    private final Path home = Leftovers.directory("readme");

    @Test
    void aPinnedCommitSurvivesAForcePushARenameAPruneAndARestart() throws IOException {
        try (Node node = startNode()) {
            List<String> blocks = walkthrough(node);
            Process shell = startShell();

            assertThat(type(shell, blocks.get(0))).isEmpty();
            assertThat(String.join("\n", type(shell, blocks.get(1))))
                    .contains("\"outcome\":\"written\"", "team/renamed.git");
            node.restart();
            assertOnlyThePinnedCommitIsLeft(type(shell, blocks.get(2)));
            shell.destroy();
        }
    }

    /** The history is this repository's own, or that of the Git directory which {@code -Dhistory} names. */
    @Test
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    @Tag("slow")
    void itSurvivesOnTopOfARealHistoryWithItsNameDamagedInTheIndex() throws IOException {
        Path history = Path.of(System.getProperty("history", ".git")).toAbsolutePath();
        assumeTrue(System.getProperty("history") != null || isWhole(history), "This checkout lacks its history");
        try (Node node = startNode()) {
            List<String> blocks = walkthrough(node);
            String onTopOfHistory = INIT + " && git fetch -q '" + history + "' HEAD && git reset -q FETCH_HEAD";
            int prune = blocks.get(1).indexOf("JOB=");
            Process shell = startShell();

            assertThat(blocks.get(0)).contains(INIT);
            assertThat(type(shell, blocks.get(0).replace(INIT, onTopOfHistory))).isEmpty();
            List<String> commits = type(shell, COUNT_COMMITS);
            assertThat(Integer.parseInt(commits.get(0))).isGreaterThan(2);
            assertThat(String.join("\n", type(shell, blocks.get(1).substring(0, prune))))
                    .contains("\"outcome\":\"written\"", "team/renamed.git");
            node.stop();
            damageNameInIndex(node, type(shell, "echo $REVIEWED\n").get(0));
            node.start();
            assertThat(type(shell, blocks.get(1).substring(prune))).isEmpty();
            assertOnlyThePinnedCommitIsLeft(type(shell, blocks.get(2)));
            assertThat(type(shell, COUNT_COMMITS)).isEqualTo(commits);
            assertThat(type(shell, "api GET /repositories/$ID/replicas\n").get(0))
                    .contains("\"state\":\"sound\"");
            shell.destroy();
        }
    }

    @Test
    void everyLinkOfTheManualLeadsToAFileAndToTheHeadingThatItNames() throws IOException {
        List<Path> pages = new ArrayList<>(pagesIn(Path.of(".")));
        pages.addAll(pagesIn(Path.of("docs")));
        List<String> broken = new ArrayList<>();
        for (Path page : pages) {
            LINK.matcher(read(page))
                    .results()
                    .filter(link -> !leadsSomewhere(page, link))
                    .forEach(link -> broken.add(page + ": " + link.group()));
        }

        assertThat(LINK.matcher(read(Path.of("README.md"))).results()).isNotEmpty();
        assertThat(broken).isEmpty();
    }

    @Test
    void theIndexListsEveryPageOfTheManual() throws IOException {
        Path index = Path.of("docs/README.md");

        assertThat(LINK.matcher(read(index)).results().map(link -> index.resolveSibling(link.group(1))))
                .containsAll(pagesIn(Path.of("docs")).stream()
                        .filter(page -> !page.equals(index))
                        .toList());
    }

    private static List<Path> pagesIn(Path directory) throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.filter(file -> file.toString().endsWith(".md")).toList();
        }
    }

    private static boolean leadsSomewhere(Path page, MatchResult link) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        String anchor = link.group(2);
        return Files.exists(target) && (anchor == null || anchors(target).contains(anchor));
    }

    /** The anchors that GitHub gives a page's headings: in lower case, without punctuation, and with hyphens for spaces. */
    private static List<String> anchors(Path page) {
        return HEADING.matcher(read(page))
                .results()
                .map(heading -> heading.group(1)
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }

    private static String read(Path page) {
        return Unchecked.get(() -> Files.readString(page));
    }

    private Node startNode() {
        assumeFalse(Node.isNative(), "The native binary has no embedded stores");
        Tool.CURL.require();
        JQ.require();
        // A large project's history needs more than the harness's usual heap.
        return Node.standalone()
                .jvm("-Xmx1g")
                .env("HOLDFAST_DATA_DIR", home.resolve("data"))
                .start();
    }

    private static List<String> walkthrough(Node node) throws IOException {
        String readme = Files.readString(Path.of("README.md"));
        String section = readme.substring(readme.indexOf("## Keep a commit"), readme.indexOf("## What it does"));
        List<String> blocks = BLOCK.matcher(section.replace(":8080", ":" + node.port()))
                .results()
                .map(block -> block.group(1))
                .toList();
        assertThat(blocks).hasSize(3);
        return blocks;
    }

    private Process startShell() throws IOException {
        ProcessBuilder builder =
                new ProcessBuilder("sh", "-e").directory(home.toFile()).redirectErrorStream(true);
        builder.environment()
                .putAll(Map.of(
                        "TMPDIR", home.toString(), "GIT_CONFIG_GLOBAL", "/dev/null", "GIT_CONFIG_NOSYSTEM", "1"));
        Process shell = builder.start();
        Leftovers.watch(shell.toHandle());
        type(shell, GIVE_UP);
        return shell;
    }

    private static void assertOnlyThePinnedCommitIsLeft(List<String> output) {
        assertThat(output)
                .startsWith("reviewed", "base")
                .anyMatch(line -> line.matches(".*want \\w{40} not valid.*"))
                .endsWith("pruned");
    }

    /** An archive of the source has no history, and a shallow clone cannot be pushed. */
    private static boolean isWhole(Path history) {
        return Git.empty("")
                .attempt("--git-dir=" + history, "rev-parse", "--is-shallow-repository")
                .out()
                .startsWith("false");
    }

    /** Flips the last bit of the commit's name in each pack index that lists it. */
    private static void damageNameInIndex(Node node, String sha) throws IOException {
        String name = new String(HexFormat.of().parseHex(sha), ISO_8859_1);
        int flipped = 0;
        try (Stream<Path> files = Files.walk(node.dataDir().resolve("repositories"))) {
            for (Path index :
                    files.filter(file -> file.toString().endsWith(".idx")).toList()) {
                int offset = Files.readString(index, ISO_8859_1).indexOf(name);
                if (offset >= 0) {
                    SilentDamage.flipBit(index, offset + name.length() - 1, 0);
                    flipped++;
                }
            }
        }
        assertThat(flipped).as("indexes that list %s", sha).isPositive();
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

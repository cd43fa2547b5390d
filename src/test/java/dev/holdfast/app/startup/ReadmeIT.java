package dev.holdfast.app.startup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.SilentDamage;
import dev.holdfast.harness.Unchecked;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Follows the README's walkthrough against a node that is given no settings but its ports and directory. Also checks the
 * manual's links.
 */
class ReadmeIT {
    private static final Pattern LINK = Pattern.compile("]\\((?!\\w+:)([^)#]*)(?:#([^)]+))?\\)");
    private static final Pattern HEADING = Pattern.compile("^#+ (.+)$", Pattern.MULTILINE);
    private static final String INIT = "git init -q -b main";
    private static final String COUNT_COMMITS = "git rev-list --count $REVIEWED\n";

    private final Path home = Leftovers.directory("readme");

    @Test
    void aPinnedCommitSurvivesAForcePushARenameAPruneAndARestart() throws IOException {
        try (Node node = startNode();
                Walkthrough shell = new Walkthrough(node, home)) {
            shell.follow(node::restart);
        }
    }

    /** The history is this repository's own, or that of the Git directory which {@code -Dhistory} names. */
    @Test
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    @Tag("slow")
    void itSurvivesOnTopOfARealHistoryWithItsNameDamagedInTheIndex() throws IOException {
        Path history = Path.of(System.getProperty("history", ".git")).toAbsolutePath();
        assumeTrue(System.getProperty("history") != null || isWhole(history), "This checkout lacks its history");
        try (Node node = startNode();
                Walkthrough shell = new Walkthrough(node, home)) {
            List<String> blocks = shell.blocks();
            String onTopOfHistory = INIT + " && git fetch -q '" + history + "' HEAD && git reset -q FETCH_HEAD";
            int prune = blocks.get(1).indexOf("JOB=");

            assertThat(blocks.get(0)).contains(INIT);
            assertThat(shell.type(blocks.get(0).replace(INIT, onTopOfHistory))).isEmpty();
            List<String> commits = shell.type(COUNT_COMMITS);
            assertThat(Integer.parseInt(commits.get(0))).isGreaterThan(2);
            assertThat(String.join("\n", shell.type(blocks.get(1).substring(0, prune))))
                    .contains("\"outcome\":\"written\"", "team/renamed.git");
            node.stop();
            damageNameInIndex(node, shell.type("echo $REVIEWED\n").get(0));
            node.start();
            assertThat(shell.type(blocks.get(1).substring(prune))).isEmpty();
            shell.assertOnlyThePinnedCommitIsLeft();
            assertThat(shell.type(COUNT_COMMITS)).isEqualTo(commits);
            assertThat(shell.type("api GET /repositories/$ID/replicas\n").get(0))
                    .contains("\"state\":\"sound\"");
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
        // A large project's history needs more than the harness's usual heap.
        return Node.standalone()
                .jvm("-Xmx1g")
                .env("HOLDFAST_DATA_DIR", home.resolve("data"))
                .withUnpackedPostgres()
                .start();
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
}

package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.feature.history.diff.ChangeRow;
import dev.holdfast.feature.history.diff.DiffComparison;
import dev.holdfast.feature.history.diff.DiffComparison.Outcome;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * How many of a real project's commits give the bytes of {@code git diff --full-index} against their parent, and how many of their
 * files get the line counts of {@code git diff --numstat}. It takes the default branch of {@code -Dhistory=<Git directory>}, without merges.
 * {@code -Dcommits} makes that a seeded sample.
 */
@EnabledIfSystemProperty(named = "history", matches = ".+")
class DiffBench {
    @Test
    void aRealProjectsDiffs() {
        Git project = Git.cloneOf(System.getProperty("history"), Node.ADMIN_TOKEN, "--bare", "--shared");
        List<String> commits =
                new ArrayList<>(project.run("rev-list", "--parents", "--min-parents=1", "--max-parents=1", "HEAD")
                        .lines()
                        .toList());
        Collections.shuffle(commits, new Random(1));

        try (Node node = Fixtures.tuned(Node.on(Stores.fresh())).jvm("-Xmx1g").start()) {
            Repo repo = Repo.create(node);
            project.run("push", "--quiet", repo.url(), "HEAD:refs/heads/main");
            DiffComparison comparison = new DiffComparison(repo, project);
            List<String[]> sample = commits.stream()
                    .limit(Integer.getInteger("commits", commits.size()))
                    .map(line -> line.split(" ", 2))
                    .toList();
            reportLineCounts(repo, project, sample);
            List<Outcome> outcomes = sample.stream()
                    .map(commitAndParent -> comparison.compare(commitAndParent[1], commitAndParent[0]))
                    .toList();

            for (Outcome outcome : Outcome.values()) {
                int count = Collections.frequency(outcomes, outcome);
                Figures.value(
                        "diffs that are %s: %d of %d".formatted(outcome, count, outcomes.size()),
                        "%",
                        100.0 * count / outcomes.size());
            }
            assertThat(Collections.frequency(outcomes, Outcome.IDENTICAL))
                    .isGreaterThanOrEqualTo(outcomes.size() * 9 / 10);
        }
    }

    private static void reportLineCounts(Repo repo, Git project, List<String[]> commitsAndParents) {
        int files = 0;
        long equal = 0;
        for (String[] commitAndParent : commitsAndParents) {
            List<ChangeRow> expected = ChangeRow.ofGit(project, commitAndParent[1], commitAndParent[0]);
            files += expected.size();
            equal += repo.node().api().list(repo.path("/changes?limit=1000&to=" + commitAndParent[0])).stream()
                    .map(ChangeRow::of)
                    .filter(expected::contains)
                    .count();
        }
        Figures.value("files with Git's status and line counts: %d of %d".formatted(equal, files), "%", 100.0 * equal / files);
        assertThat(equal).isGreaterThanOrEqualTo(files * 99L / 100);
    }
}

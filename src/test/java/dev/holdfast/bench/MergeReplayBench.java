package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.feature.merging.trees.MergeComparison;
import dev.holdfast.feature.merging.trees.MergeComparison.Comparison;
import dev.holdfast.feature.merging.trees.MergeComparison.Outcome;
import dev.holdfast.feature.merging.trees.MergeComparison.Pair;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * How many of a real project's merges come out as with {@code git merge-tree}. It takes the merges of two parents on the default branch of
 * {@code -Dhistory=<Git directory>}. {@code -Dmerges} makes that a seeded sample.
 */
@EnabledIfSystemProperty(named = "history", matches = ".+")
class MergeReplayBench {
    @Test
    void aRealProjectsMerges() throws IOException {
        Git project = Git.cloneOf(System.getProperty("history"), Node.ADMIN_TOKEN, "--bare", "--shared");
        List<Pair> pairs = new ArrayList<>(project.run("log", "--min-parents=2", "--max-parents=2", "--format=%P")
                .lines()
                .distinct()
                .map(parents -> new Pair(parents.substring(0, 40), parents.substring(41)))
                .toList());
        Collections.shuffle(pairs, new Random(1));
        List<Pair> sample =
                pairs.stream().limit(Integer.getInteger("merges", pairs.size())).toList();
        try (Node node = Fixtures.tuned(Node.on(Stores.fresh())).jvm("-Xmx1g").start()) {
            Repo repo = Repo.create(node);
            project.run("push", "--quiet", repo.url(), "HEAD:refs/heads/main");
            repo.prune(86_400);

            List<Comparison> merges = MergeComparison.of(repo, project, sample);

            merges.stream().filter(merge -> !merge.agrees()).forEach(System.out::println);
            long sameVerdicts = count(
                    merges, Outcome.SAME_TREE, Outcome.SAME_CONFLICTS, Outcome.UNRELATED, Outcome.OTHER_CONFLICTS);
            share("have Git's verdict", sameVerdicts, sample.size());
            share("are clean, with Git's tree", count(merges, Outcome.SAME_TREE), sample.size());
            share("conflict at Git's paths", count(merges, Outcome.SAME_CONFLICTS), sample.size());
            share("are refused as unrelated, as by Git", count(merges, Outcome.UNRELATED), sample.size());
            share("are clean, with another tree", count(merges, Outcome.OTHER_TREE), sample.size());
            assertThat(count(merges, Outcome.OTHER_TREE)).isZero();
            assertThat(1000 * sameVerdicts).isGreaterThanOrEqualTo(998L * sample.size());
        }
    }

    private static long count(List<Comparison> merges, Outcome... outcomes) {
        return merges.stream()
                .map(Comparison::outcome)
                .filter(List.of(outcomes)::contains)
                .count();
    }

    private static void share(String what, long some, long all) {
        Figures.value("merges that %s: %d of %d".formatted(what, some, all), "%", 100.0 * some / all);
    }
}

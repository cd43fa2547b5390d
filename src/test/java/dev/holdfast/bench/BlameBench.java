package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.feature.history.blame.BlameComparison;
import dev.holdfast.feature.history.blame.BlameComparison.Agreement;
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
 * How many of a real project's lines and files are blamed as by {@code git blame}. Every other line must be where its blame says it is. It
 * takes the files on the default branch of {@code -Dhistory=<Git directory>}. {@code -Dfiles} makes that a seeded sample.
 */
@EnabledIfSystemProperty(named = "history", matches = ".+")
class BlameBench {
    @Test
    void aRealProjectsBlames() {
        Git project = Git.cloneOf(System.getProperty("history"), Node.ADMIN_TOKEN, "--bare", "--shared");
        String head = project.run("rev-parse", "HEAD");
        try (Node node = Fixtures.tuned(Node.on(Stores.fresh())).jvm("-Xmx1g").start()) {
            Repo repo = Repo.create(node);
            project.run("push", "--quiet", repo.url(), "HEAD:refs/heads/main");
            repo.prune(86_400);
            BlameComparison comparison = new BlameComparison(repo, project);
            List<String> files = new ArrayList<>(comparison.files(head));
            Collections.shuffle(files, new Random(1));

            List<Agreement> blames = files.stream()
                    .limit(Integer.getInteger("files", files.size()))
                    .map(file -> comparison.compare(head, file))
                    .toList();

            long lines = blames.stream().mapToLong(Agreement::lines).sum();
            long identicalLines =
                    blames.stream().mapToLong(Agreement::identicalLines).sum();
            share("lines", identicalLines, lines);
            share("files", blames.stream().filter(Agreement::identical).count(), blames.size());
            assertThat(identicalLines).isGreaterThanOrEqualTo(lines * 99 / 100);
        }
    }

    private static void share(String what, long identical, long all) {
        Figures.value(
                "%s that are blamed as in Git: %d of %d".formatted(what, identical, all), "%", 100.0 * identical / all);
    }
}

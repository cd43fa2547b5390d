package dev.holdfast.feature.history.compare;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.feature.history.TangledHistory;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Comparisons give Git's merge base and counts. */
class CompareIT {
    private static final String EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

    private final Node node = Node.shared();

    @ParameterizedTest
    @MethodSource("dev.holdfast.feature.history.TangledHistory#all")
    void comparisonsEqualThoseOfGit(TangledHistory history) throws IOException {
        Git git = history.git();
        Random random = history.random();
        List<String> commits = history.commits();
        try (Wire wire = new Wire(node)) {
            for (int pair = 0; pair < 20; pair++) {
                String base = commits.get(random.nextInt(commits.size()));
                String head = pair == 0 ? base : commits.get(random.nextInt(commits.size()));
                String mergeBase = git.attempt("merge-base", base, head).out().strip();
                List<String[]> files = git.octets(
                                "diff", "--numstat", "-M", mergeBase.isEmpty() ? EMPTY_TREE : mergeBase, head)
                        .lines()
                        .map(line -> line.split("\t", 3))
                        .toList();

                JsonNode answer = wire.call("GET", history.repo().path("/compare?base=" + base + "&head=" + head), null)
                        .expect(200)
                        .json();

                assertThat(Stream.of(
                                        "base_sha",
                                        "head_sha",
                                        "merge_base",
                                        "behind",
                                        "ahead",
                                        "files_changed",
                                        "additions",
                                        "deletions")
                                .map(field -> answer.get(field).asText(""))
                                .collect(Collectors.joining("\t")))
                        .isEqualTo(String.join(
                                "\t",
                                base,
                                head,
                                mergeBase,
                                reachedOnlyBy(git, base, head),
                                reachedOnlyBy(git, head, base),
                                Integer.toString(files.size()),
                                sum(files, 0),
                                sum(files, 1)));
            }
        }
    }

    @Test
    void aCommitThatOnlyAPinKeepsIsComparedAndTheEtagFollowsTheBase() {
        Repo repo = Repo.create(node);
        Git git = Git.init(node.token());
        String root = git.commit("Root", "a", "one\ntwo\n");
        String topic = git.commit("Topic", "a", "one\n2\n3\n");
        git.run("push", "--quiet", repo.url(), "main");
        repo.pin("review", topic).statusCode(200);
        git.run("reset", "--quiet", "--hard", root);
        git.commit("Upstream", "b", "upstream\n");
        git.run("push", "--quiet", "--force", repo.url(), "main");
        repo.prune(0);
        String compare = "/compare?base=main&head=" + topic;

        String etag = repo.get(compare)
                .header("Holdfast-Commit", topic)
                .body("merge_base", equalTo(root), "ahead", equalTo(1), "behind", equalTo(1))
                .body("files_changed", equalTo(1), "additions", equalTo(2), "deletions", equalTo(1))
                .extract()
                .header("ETag");
        repo.get(compare + "&stats=false")
                .body("merge_base", equalTo(root), "ahead", equalTo(1), "files_changed", nullValue());
        revalidate(repo, compare, etag).statusCode(304);
        git.commit("More");
        git.run("push", "--quiet", repo.url(), "main");
        revalidate(repo, compare, etag).statusCode(200).body("behind", equalTo(2));
        invalid(repo.get("/compare?head=main"), "base");
        invalid(repo.get("/compare?base=main"), "head");
        problem(repo.get("/compare?base=absent&head=main"), 404, "not_found").body("field", equalTo("base"));
    }

    @Test
    void aComparisonPastTheLimitsOfADiffHasAllButTheTotals() {
        Repo repo = Repo.create(node);
        Git git = Git.init(node.token(), "--bare");
        String root = git.run(
                "commit-tree",
                "-m",
                "Root",
                git.writeObject("tree", new byte[0]).name());
        String entry = "100644 blob "
                + git.writeObject("blob", "text\n".getBytes(UTF_8)).name();
        String tree = "";
        for (int depth = 0; depth < 4; depth++) {
            String repeated = entry;
            String entries = IntStream.range(0, 200)
                    .mapToObj(name -> repeated + "\t" + name + "\n")
                    .collect(Collectors.joining());
            tree = git.pipe(entries.getBytes(UTF_8), "mktree");
            entry = "040000 tree " + tree;
        }
        git.run(
                "push",
                "--quiet",
                repo.url(),
                git.run("commit-tree", "-m", "Billions", "-p", root, tree) + ":refs/heads/main");
        String compare = "/compare?head=main&base=" + root;

        String etag = repo.get(compare)
                .statusCode(200)
                .body("merge_base", equalTo(root), "ahead", equalTo(1), "behind", equalTo(0))
                .body("files_changed", nullValue(), "additions", nullValue(), "deletions", nullValue())
                .extract()
                .header("ETag");
        revalidate(repo, compare, etag).statusCode(200);
    }

    private ValidatableResponse revalidate(Repo repo, String below, String etag) {
        return node.api()
                .request()
                .header("If-None-Match", etag)
                .get(repo.path(below))
                .then();
    }

    /** Git's own count of a range stops early when dates are skewed, so this subtracts whole histories. */
    private static String reachedOnlyBy(Git git, String one, String other) {
        long both = Long.parseLong(git.run("rev-list", "--count", one, other));
        return Long.toString(both - Long.parseLong(git.run("rev-list", "--count", other)));
    }

    private static String sum(List<String[]> files, int column) {
        return Long.toString(files.stream()
                .filter(file -> !file[column].equals("-"))
                .mapToLong(file -> Long.parseLong(file[column]))
                .sum());
    }
}

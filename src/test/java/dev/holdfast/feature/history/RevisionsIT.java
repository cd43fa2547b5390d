package dev.holdfast.feature.history;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.model.Sha;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectInserter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Revisions name what they name in Git, now or at an earlier time. */
class RevisionsIT {
    private final Node node = Node.shared();

    @ParameterizedTest
    @MethodSource("dev.holdfast.feature.history.TangledHistory#all")
    void namesAndAbbreviationsResolveAsInGit(TangledHistory history) {
        List<String> revisions = new ArrayList<>(
                List.of("HEAD", history.commits().get(3).substring(0, 7).toUpperCase(Locale.ROOT)));
        history.git()
                .run(
                        "for-each-ref",
                        "--format=%(refname)%0a%(refname:lstrip=1)%0a%(refname:lstrip=2)%0a%(objectname)",
                        "refs/tags",
                        "refs/heads/topic")
                .lines()
                .forEach(revisions::add);
        String questions =
                revisions.stream().map(revision -> revision + "^{commit}\n").collect(Collectors.joining());
        Iterator<String> answers = history.git()
                .pipe(questions.getBytes(UTF_8), "cat-file", "--batch-check=%(objectname)")
                .lines()
                .iterator();

        for (String revision : revisions) {
            String expected = answers.next();
            if (expected.endsWith("missing")) {
                problem(history.repo().get("/commits/{}", revision), 404, "not_found");
            } else {
                assertResolves(history.repo(), revision, null, expected);
            }
        }
    }

    @Test
    void aTagComesBeforeABranchARefBeforeAnAbbreviationAndAFullShaBeforeAll() {
        Repo repo = Repo.create(node);
        List<String> shas = repo.pushCommits("main", 3);
        String abbreviation = shas.get(0).substring(0, 9);
        Map.of(
                        "tags/main",
                        shas.get(1),
                        "heads/" + abbreviation,
                        shas.get(1),
                        "tags/" + shas.get(0),
                        shas.get(1),
                        "remotes/up/HEAD",
                        shas.get(0))
                .forEach((name, sha) -> move(repo, "refs/" + name, null, sha));
        repo.pin("review", shas.get(0)).statusCode(200);

        assertResolves(repo, "main", null, shas.get(1));
        assertResolves(repo, "heads/main", null, shas.get(2));
        assertResolves(repo, "HEAD", null, shas.get(2));
        assertResolves(repo, abbreviation, null, shas.get(1));
        assertResolves(repo, shas.get(0), null, shas.get(0));
        assertResolves(repo, "up", null, shas.get(0));
        assertResolves(repo, "refs/keep-around/" + shas.get(0), null, shas.get(0));
        problem(repo.get("/commits/{}", "keep-around/" + shas.get(1)), 404, "not_found");
        problem(repo.get("/commits/" + abbreviation.substring(0, 6)), 404, "not_found");
        List.of("main~1", "main^", "a..b", "main@{1}", "main:file")
                .forEach(expression -> invalid(repo.get("/commits/{}", expression), "rev"));
    }

    @Test
    void anAbbreviationOfTwoCommitsIsRefused() {
        Git git = Git.init(node.token(), "--bare");
        String tree = git.writeObject("tree", new byte[0]).name();
        IntFunction<byte[]> commit = number -> ("tree " + tree
                        + "\nauthor A <a@example.invalid> 1 +0000\ncommitter A <a@example.invalid> 1 +0000\n\n" + number
                        + "\n")
                .getBytes(UTF_8);
        Map<String, Integer> byAbbreviation = new HashMap<>();
        Integer twin = null;
        int number = 0;
        try (ObjectInserter.Formatter hasher = new ObjectInserter.Formatter()) {
            while (twin == null) {
                twin = byAbbreviation.put(
                        hasher.idFor(Constants.OBJ_COMMIT, commit.apply(++number))
                                .abbreviate(7)
                                .name(),
                        number);
            }
        }
        String one = git.writeObject("commit", commit.apply(twin)).name();
        String other = git.writeObject("commit", commit.apply(number)).name();
        Repo repo = Repo.create(node);

        git.run("push", "--quiet", repo.url(), one + ":refs/heads/one");
        assertResolves(repo, one.substring(0, 7), null, one);
        git.run("push", "--quiet", repo.url(), other + ":refs/heads/other");
        invalid(repo.get("/commits/" + one.substring(0, 7)), "rev");
        assertResolves(repo, other.substring(0, 12), null, other);
    }

    @Test
    void aNameResolvesAsItStoodAtATimeThatTheLogReaches() {
        Instant beforeRepository = Instant.now();
        Repo repo = Repo.create(node);
        Instant empty = Instant.now();
        List<String> shas = repo.pushCommits("main", 3);
        move(repo, "refs/heads/topic", null, shas.get(0));
        Instant first = Instant.now();
        move(repo, "refs/heads/topic", shas.get(0), shas.get(1));
        Instant second = Instant.now();
        move(repo, "refs/tags/topic", null, shas.get(2));
        move(repo, "refs/heads/topic", shas.get(1), Sha.ZERO);

        assertResolves(repo, "topic", first, shas.get(0));
        assertResolves(repo, "topic", second, shas.get(1));
        assertResolves(repo, "topic", Instant.now(), shas.get(2));
        assertResolves(repo, "HEAD", first, shas.get(2));
        assertResolves(repo, shas.get(0), beforeRepository, shas.get(0));
        problem(repo.get("/commits/main?at={}", empty), 404, "not_found");
        problem(repo.get("/commits/main?at={}", beforeRepository), 409, "invalid_state")
                .body("field", equalTo("at"));
        invalid(repo.get("/commits/main?at=yesterday"), "at");

        move(repo, "refs/heads/trunk", null, shas.get(0));
        repo.patch(Map.of("default_branch", "trunk")).statusCode(200);
        problem(repo.get("/commits/HEAD?at={}", first), 409, "invalid_state");
        assertResolves(repo, "HEAD", Instant.now(), shas.get(0));
        assertResolves(repo, "main", first, shas.get(2));
    }

    @Test
    void noTimeLiesWithinOneTransaction() {
        Repo repo = Repo.create(node);
        String sha = repo.pushCommits("main", 1).get(0);
        List<?> tags = IntStream.range(0, 100)
                .mapToObj(tag -> Map.of("name", "refs/tags/" + tag, "new_sha", sha))
                .toList();
        repo.post("/ref-transactions", Map.of("updates", tags)).statusCode(200);

        assertThat(repo.get("/ref-changes").extract().jsonPath().getList("at").stream()
                        .distinct())
                .hasSize(1);
    }

    @Test
    void whiteSpaceBeyondAsciiBelongsToAName() {
        Repo repo = Repo.create(node);
        List<String> shas = repo.pushCommits("main", 2);
        move(repo, "refs/heads/main\u3000", null, shas.get(0));

        assertResolves(repo, "main\u3000", null, shas.get(0));
    }

    @Test
    void aTimeBeforeTheTrimmedPartOfTheLogIsRefused() {
        Repo repo = Repo.create(node);
        List<String> shas = repo.pushCommits("main", 2);
        node.stores().sql("UPDATE repositories SET created_at = now() - interval '900 days' WHERE id = ?", repo.id());
        node.stores().sql("UPDATE ref_log SET at = now() - interval '800 days' WHERE repository_id = ?", repo.id());
        move(repo, "refs/heads/main", shas.get(1), shas.get(0));
        repo.prune(86_400);

        assertResolves(repo, "main", Instant.now().minus(Duration.ofDays(799)), shas.get(1));
        await().untilAsserted(() -> problem(
                repo.get("/commits/main?at={}", Instant.now().minus(Duration.ofDays(801))), 409, "invalid_state"));
    }

    private static void assertResolves(Repo repo, String revision, Instant at, String sha) {
        (at == null ? repo.get("/commits/{}", revision) : repo.get("/commits/{}?at={}", revision, at))
                .statusCode(200)
                .header("Holdfast-Commit", sha)
                .body("sha", equalTo(sha));
    }

    private static void move(Repo repo, String name, String from, String to) {
        Map<String, String> update = Map.of("name", name, "old_sha", from == null ? Sha.ZERO : from, "new_sha", to);
        repo.post("/ref-transactions", Map.of("updates", List.of(update))).statusCode(200);
    }
}

package dev.holdfast.feature.history.branches;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.holdfast.feature.history.TangledHistory;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Production;
import dev.holdfast.harness.Repo;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Base64;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Branches are listed and counted as Git does it, now or at an earlier time. */
class BranchesIT {
    @ParameterizedTest
    @MethodSource("dev.holdfast.feature.history.TangledHistory#all")
    void branchesAreOrderedAndCountedAsInGit(TangledHistory history) {
        Git git = history.git();
        Repo repo = history.repo();
        String other =
                history.commits().get(history.random().nextInt(history.commits().size()));
        Map<String, String> orders = Map.of("name", "refname", "LATEST", "-committerdate");
        Map<String, String> bases = Map.of("name", "main", "LATEST", other);

        orders.forEach((sort, gitSort) -> {
            String base = bases.get(sort);
            List<String> expected = branchesInGit(git, gitSort).stream()
                    .map(line -> line + " "
                            + git.run("rev-list", "--left-right", "--count", base + "..." + line.split(" ", 2)[1]))
                    .toList();
            assertThat(repo.node().api().list(repo.path("/branches?limit=7&sort={}&compare_to={}"), sort, base))
                    .map(branch -> "%s %s %s\t%s"
                            .formatted(
                                    branch.get("name"),
                                    ((Map<?, ?>) branch.get("commit")).get("sha"),
                                    branch.get("behind"),
                                    branch.get("ahead")))
                    .isEqualTo(expected);
        });
    }

    /** A date before 1970 is the latest to {@code git log}, but {@code for-each-ref} fails on it. So {@code rev-list} then gives the dates. */
    private static List<String> branchesInGit(Git git, String sort) {
        String format = "--format=%(refname:lstrip=2) %(objectname)";
        Git.Result sorted = git.attempt("for-each-ref", "--sort=" + sort, format, "refs/heads");
        if (sorted.succeeded()) {
            return sorted.out().lines().toList();
        }
        assertThat(sorted.err()).contains("Timestamp too large");
        Map<String, BigInteger> dates = git.run("rev-list", "--no-walk", "--timestamp", "--branches")
                .lines()
                .map(line -> line.split(" ", 2))
                .collect(Collectors.toMap(fields -> fields[1], fields -> new BigInteger(fields[0])));
        return git.run("for-each-ref", format, "refs/heads")
                .lines()
                .sorted(Comparator.comparing(
                        line -> dates.get(line.split(" ", 2)[1]).negate()))
                .toList();
    }

    @Test
    void aBranchIsReadByItsNameWhateverThatHolds() {
        HandmadeRefs made = new HandmadeRefs();
        Repo repo = made.repo;
        assertThat(made.column("name", "/branches")).isEmpty();
        assertThat(made.column("name", "/branches?sort=latest&at={}", Instant.now()))
                .isEmpty();
        String root = made.commit(1, "Root");
        String tip = made.commit(2, "Tip", root);
        // Java orders these two the other way round than their UTF-8 bytes do.
        List<String> names = List.of("a/b;c+d%2F&e", "a/\uff21", "a/\ud83d\ude00");
        Map<String, String> refs = new HashMap<>(Map.of("heads/main", root, "tags/main", tip, "tags/only", tip));
        names.forEach(name -> refs.put("heads/" + name, tip));
        made.push(refs);

        for (String name : names) {
            repo.get("/branches/{}?compare_to=HEAD", name)
                    .statusCode(200)
                    .header("Holdfast-Commit", tip)
                    .body(
                            "name",
                            equalTo(name),
                            "commit.message",
                            equalTo("Tip\n"),
                            "ahead",
                            equalTo(1),
                            "behind",
                            equalTo(0));
        }
        repo.get("/branches/a/b;c+d%252F&e").statusCode(200).body("name", equalTo(names.get(0)));
        repo.get("/branches/main").body("sha", equalTo(root), "ahead", nullValue(), "behind", nullValue());
        assertThat(made.column("name", "/branches?prefix=a&limit=1")).isEqualTo(names);
        assertThat(made.column("name", "/branches?prefix=a/&limit=1&sort=latest"))
                .isEqualTo(names);
        problem(repo.get("/branches/main;more"), 404, "not_found");
        problem(repo.get("/branches/only"), 404, "not_found");
        problem(repo.get("/branches?compare_to=absent"), 404, "not_found").body("field", equalTo("compare_to"));
        invalid(repo.get("/branches?prefix=%00"), "prefix");
        invalid(repo.get("/branches?sort=oldest"), "sort");
        for (String key : List.of("main", ":latest:0:main", ":name:9999999999999999999:main", ":name:x")) {
            invalid(
                    repo.get("/branches?cursor={}", Base64.getUrlEncoder().encodeToString(key.getBytes(UTF_8))),
                    "cursor");
        }
        assumeFalse(Production.ENABLED, "nginx itself refuses a NUL in a path");
        invalid(repo.get("/branches/a%00"), "name");
    }

    @Test
    void aCursorKeepsItsBaseAndTheBranchesThatDidNotMove() {
        HandmadeRefs made = new HandmadeRefs();
        String old = made.commit(10, "Old");
        String middle = made.commit(20, "Middle", old);
        String recent = made.commit(30, "Recent", middle);
        made.push(Map.of(
                "heads/main", old, "heads/t/a", middle, "heads/t/b", middle, "heads/t/c", middle, "heads/t/d", old));
        String link = made.repo
                .get("/branches?prefix=t/&sort=latest&limit=2&compare_to=main")
                .extract()
                .header("Link");

        made.push(Map.of(
                "heads/main", recent, "heads/t/a", middle, "heads/t/c", middle, "heads/t/d", old, "heads/t/e", recent));

        assertThat(made.repo.node().api().list(link.substring(1, link.indexOf('>'))))
                .map(branch -> branch.get("name") + " " + branch.get("ahead") + " " + branch.get("behind"))
                .containsExactly("t/c 1 0", "t/d 0 0");
    }

    @Test
    void theEtagChangesOnlyWithThePage() {
        HandmadeRefs made = new HandmadeRefs();
        String one = made.commit(1, "One");
        String two = made.commit(2, "Two", one);
        String page = "/branches?limit=1&compare_to=main";
        made.push(Map.of("heads/a", one, "heads/b", one, "heads/main", one));
        String etag = made.etag(page);
        String single = made.etag("/branches/a");

        made.push(Map.of("heads/a", one, "heads/b", two, "heads/main", one));
        made.revalidate(page, etag).statusCode(304);
        made.push(Map.of("heads/a", one, "heads/b", two, "heads/main", two));
        made.revalidate(page, etag).statusCode(200).body("[0].behind", equalTo(1));
        made.revalidate("/branches/a", single).statusCode(304);
        made.push(Map.of("heads/a", two, "heads/b", two, "heads/main", one));
        made.revalidate(page, etag).statusCode(200).body("[0].ahead", equalTo(1));
        made.revalidate("/branches/a", single).statusCode(200);
    }

    @Test
    void branchesAreListedAsTheyStoodEvenIfACommitWasPrunedSince() {
        Instant beforeRepository = Instant.now();
        HandmadeRefs made = new HandmadeRefs();
        String root = made.commit(1, "Root");
        String pinned = made.commit(2, "Pinned", root);
        String doomed = made.commit(3, "Doomed", root);
        String later = made.commit(4, "Later", root);
        made.push(Map.of(
                "heads/main", root, "heads/b", doomed, "heads/d", pinned, "heads/gone", root, "tags/v1", doomed));
        made.push(Map.of("heads/main", root, "heads/b", doomed, "heads/d", pinned, "tags/v1", doomed));
        made.repo.pin("review", pinned).statusCode(200);
        Instant then = Instant.now();
        made.push(Map.of("heads/main", later, "heads/a", later, "heads/c", later, "heads/d", later));
        String list = "/branches?compare_to=main&at=" + then;

        assertThat(made.column("sha", list + "&limit=1")).containsExactly(doomed, pinned, root);
        assertThat(made.column("name", list + "&prefix=d")).containsExactly("d");
        assertThat(made.column("ahead", list + "&limit=1&sort=latest")).containsExactly(1, 1, 0);
        problem(made.repo.get("/branches/a?at={}", then), 404, "not_found");
        problem(made.repo.get("/branches?at={}", beforeRepository), 409, "invalid_state");
        problem(made.repo.get("/branches/main?at={}", beforeRepository), 409, "invalid_state");
        String etag = made.etag(list);
        made.revalidate(list, etag).statusCode(304);

        made.repo.prune(0);
        made.revalidate(list, etag)
                .statusCode(200)
                .body("[0].sha", equalTo(doomed), "[0].commit", nullValue(), "[0].ahead", nullValue())
                .body("[1].commit.sha", equalTo(pinned), "[1].ahead", equalTo(1));
        assertThat(made.column("name", list + "&limit=1&sort=latest")).containsExactly("d", "main", "b");
        made.repo.get("/tags/v1?at={}", then).statusCode(200).body("sha", equalTo(doomed), "pruned", equalTo(true));
        made.repo.get("/branches/main?compare_to={}", pinned).body("ahead", equalTo(1), "behind", equalTo(1));
    }

    @Test
    @Tag("slow")
    void theLatestAreFoundAmongThousandsAndAPageOfLargeCommitsEndsEarly() {
        HandmadeRefs made = new HandmadeRefs();
        String root = made.commit(1, "Root");
        Map<String, String> refs = new HashMap<>(Map.of("heads/main", root));
        IntStream.range(1000, 5100).forEach(number -> refs.put("heads/many/" + number, root));
        refs.put("heads/many/5099", made.commit(4, "Newest", root));
        refs.put("heads/many/1001", made.commit(3, "Newer", root));
        refs.put("heads/many/5050", made.commit(2, "New", root));
        String large = made.commit(1, "x".repeat(800_000), root);
        IntStream.range(0, 10).forEach(number -> refs.put("heads/wordy/" + number, large));
        made.push(refs);

        made.repo
                .get("/branches?sort=latest&limit=5")
                .body("name", equalTo(List.of("many/5099", "many/1001", "many/5050", "main", "many/1000")));
        made.repo.get("/branches?prefix=wordy/").body("commit.truncated", equalTo(Collections.nCopies(8, true)));
        assertThat(made.column("ahead", "/branches?prefix=wordy/&compare_to=main"))
                .isEqualTo(Collections.nCopies(10, 1));
    }

    @Test
    void aTokenOfAnotherRepositoryReadsNothing() {
        Repo repo = TangledHistory.shared(0).repo();
        Api api = repo.node().api();
        Map<String, Object> wanted = Map.of(
                "name",
                "other",
                "scope",
                "read",
                "repository_ids",
                List.of(Repo.create(repo.node()).id()));
        Api other = api.as(api.post("/tokens", wanted).statusCode(201).extract().path("token"));

        for (String below :
                List.of("/branches", "/branches/main", "/tags", "/tags/v0", "/compare?base=main&head=main")) {
            problem(other.get(repo.path(below)), 404, "repository_not_found");
        }
    }
}

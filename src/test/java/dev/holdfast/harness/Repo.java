package dev.holdfast.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.restassured.response.ValidatableResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;

/** A repository as seen through one node, with the calls that many tests make. */
public record Repo(Node node, long id) {
    /** A new, empty repository with a name of its own. */
    public static Repo create(Node node) {
        return create(node, Map.of("relative_path", "test/" + UUID.randomUUID() + ".git"));
    }

    /** As {@link #create(Node)}, but no branch becomes the default by being pushed first. */
    public static Repo withDefaultBranch(Node node, String branch) {
        return create(node, Map.of("relative_path", "test/" + UUID.randomUUID() + ".git", "default_branch", branch));
    }

    public static Repo create(Node node, Map<String, ?> body) {
        return new Repo(
                node,
                node.api()
                        .post("/repositories", body)
                        .statusCode(201)
                        .extract()
                        .jsonPath()
                        .getLong("id"));
    }

    /** The same repository through another node. */
    public Repo via(Node other) {
        return new Repo(other, id);
    }

    /** Below the API's root, such as {@code /repositories/7/pins} for {@code /pins}. */
    public String path(String below) {
        return "/repositories/" + id + below;
    }

    public ValidatableResponse get(String below, Object... values) {
        return node.api().get(path(below), values);
    }

    public ValidatableResponse post(String below, Object body) {
        return node.api().post(path(below), body);
    }

    public ValidatableResponse patch(Object body) {
        return node.api().patch(path(""), body);
    }

    /** The stable clone URL. */
    public String url() {
        return node.url() + "/git/-/" + id + ".git";
    }

    /** Where this node keeps its replica. */
    public Path directory() {
        return node.dataDir()
                .resolve("repositories")
                .resolve(get("").statusCode(200).extract().<String>path("replica_path"));
    }

    /** Pushes new commits to a new branch, and gives their SHAs, oldest first. */
    public List<String> pushCommits(String branch, int count) {
        Git git = Git.init(node.token());
        List<String> shas = git.commits(branch, count);
        git.run("push", "--quiet", url(), branch);
        return shas;
    }

    /** The default branch cannot be deleted, so if this is it, an unrelated branch {@code placeholder} takes its place first. */
    public void deleteBranch(String branch) {
        Git git = Git.init(node.token());
        Git.Result deletion = git.attempt("push", "--quiet", url(), ":refs/heads/" + branch);
        if (!deletion.succeeded()) {
            assertThat(deletion.err()).contains("is the default branch");
            pushCommits("placeholder", 1);
            patch(Map.of("default_branch", "placeholder")).statusCode(200);
            git.run("push", "--quiet", url(), ":refs/heads/" + branch);
        }
    }

    /** Uploads a file's content, for a later commit. */
    public ValidatableResponse upload(byte[] content) {
        return node.api()
                .request()
                .contentType("application/octet-stream")
                .body(content)
                .post(path("/blobs"))
                .then();
    }

    public ValidatableResponse pin(String owner, String... shas) {
        return node.api()
                .post(
                        "/keep-around",
                        Map.of(
                                "repositories",
                                List.of(Map.of("id", id)),
                                "shas",
                                List.of(shas),
                                "owner",
                                owner,
                                "source",
                                "test"));
    }

    public void release(String owner) {
        node.api().delete(path("/pins?owner={}"), owner).statusCode(204);
    }

    public void awaitPin(String sha, String state) {
        await().atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(100))
                .untilAsserted(() -> assertThat(get("/pins/" + sha).extract().<String>path("state"))
                        .isEqualTo(state));
    }

    /** Runs housekeeping with this grace period, and waits for it. */
    public void prune(long graceSeconds) {
        awaitJob(
                post("/housekeeping", Map.of("grace_seconds", graceSeconds))
                        .statusCode(202)
                        .extract()
                        .jsonPath()
                        .getLong("id"),
                "done");
    }

    /** Has every replica verified, and waits until all are sound. */
    public void verify() {
        awaitJob(post("/verify", Map.of()).statusCode(202).extract().jsonPath().getLong("id"), "done");
    }

    public void awaitJob(long jobId, String state) {
        await().atMost(Duration.ofMinutes(2))
                .pollInterval(Duration.ofMillis(50))
                .untilAsserted(() -> assertThat(node.api()
                                .get("/jobs/" + jobId)
                                .extract()
                                .jsonPath()
                                .getMap("$"))
                        .containsEntry("state", state));
    }

    /** Whether stock Git can fetch the commit by its SHA, with all its history. */
    public boolean canFetch(String sha) {
        Git.Result fetch = Git.init(node.token()).attempt("fetch", "--quiet", url(), sha);
        if (!fetch.succeeded()) {
            assertThat(fetch.err()).contains("not valid");
        }
        return fetch.succeeded();
    }

    /** The refs that Git is shown, by name. */
    public Map<String, String> refs() {
        return Git.empty(node.token())
                .run("ls-remote", "--refs", url())
                .lines()
                .map(line -> line.split("\t", 2))
                .collect(Collectors.toMap(fields -> fields[1], fields -> fields[0]));
    }
}

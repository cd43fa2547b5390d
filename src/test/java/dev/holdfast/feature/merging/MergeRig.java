package dev.holdfast.feature.merging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import dev.holdfast.harness.Wire;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** A repository on the shared node, and stock Git with the same branches. Both commit as {@link #PERSON}, so equal merges have equal SHAs. */
final class MergeRig implements AutoCloseable {
    static final Map<String, String> PERSON =
            Map.of("name", "Test", "email", "test@example.invalid", "date", "2024-01-02T03:04:05+01:00");

    private static final String DATED_GIT =
            "alias.dated=!GIT_AUTHOR_DATE=%1$s GIT_COMMITTER_DATE=%1$s git".formatted(PERSON.get("date"));

    private final Wire wire = new Wire(Node.shared());
    private final Git git = Git.init(Node.shared().token(), "--initial-branch=unborn");
    private final Repo repo = newRepository();
    private final StringBuilder unimported = new StringBuilder();
    private final Map<String, String> shas = new HashMap<>();
    private long clock = 1_600_000_000;

    Git git() {
        return git;
    }

    Repo repo() {
        return repo;
    }

    Repo newRepository() {
        Map<String, String> body =
                Map.of("relative_path", "test/" + UUID.randomUUID() + ".git", "default_branch", "main");
        return new Repo(
                Node.shared(),
                call("POST", "/repositories", body).expect(201).json().get("id").asLong());
    }

    /**
     * Adds a commit on a branch of its own, which is also its subject.
     *
     * @param parents the names of earlier commits, with spaces between them
     * @param files paths and their contents in turn. A null content deletes the file
     */
    MergeRig commit(String name, String parents, String... files) {
        clock += 60;
        unimported.append("""
                commit refs/heads/%s
                author Ann <ann@example.invalid> %d -0330
                committer Bo <bo@example.invalid> %d +0000
                """.formatted(name, clock - 7, clock));
        data(name + "\n\nWhy.\n");
        String keyword = "from";
        for (String parent : parents.isEmpty() ? new String[0] : parents.split(" ")) {
            unimported.append(keyword + " " + shas.getOrDefault(parent, "refs/heads/" + parent) + "\n");
            keyword = "merge";
        }
        for (int i = 0; i < files.length; i += 2) {
            unimported.append((files[i + 1] == null ? "D " : "M 100644 inline ") + files[i] + "\n");
            if (files[i + 1] != null) {
                data(files[i + 1]);
            }
        }
        return this;
    }

    /** Pushes these branches, or all. */
    MergeRig push(String... refspecs) {
        return pushTo(repo, refspecs.length == 0 ? new String[] {"--all"} : refspecs);
    }

    MergeRig pushTo(Repo other, String... refspecs) {
        if (!unimported.isEmpty()) {
            git.pipe(unimported.toString().getBytes(UTF_8), "fast-import", "--quiet");
            unimported.setLength(0);
            git.run("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)")
                    .lines()
                    .map(line -> line.split(" ", 2))
                    .forEach(fields -> shas.put(fields[0], fields[1]));
        }
        git.run(concat(List.of("push", "--quiet", "--force", other.url()), refspecs));
        return this;
    }

    /** The commit of this name, wherever its branch has gone since. */
    String sha(String name) {
        return shas.get(name);
    }

    /** Runs a command of Git's on a detached HEAD at the commit. */
    Git.Result gitAt(String commit, String... command) {
        git.run("checkout", "--quiet", "--force", "--detach", shas.getOrDefault(commit, commit));
        return git.attempt(concat(List.of("-c", DATED_GIT, "dated"), command));
    }

    /** As {@link #gitAt}, for a command that must succeed. Gives the new HEAD. */
    String madeByGit(String commit, String... command) {
        Git.Result result = gitAt(commit, command);
        assertThat(result.succeeded()).as(result.err()).isTrue();
        return git.run("rev-parse", "HEAD");
    }

    /** A request by {@link #PERSON}, with more fields and their values in turn. */
    static Map<String, Object> request(String method, String source, String target, Object... more) {
        Map<String, Object> body =
                new HashMap<>(Map.of("method", method, "source", source, "target", target, "author", PERSON));
        for (int i = 0; i < more.length; i += 2) {
            body.put((String) more[i], more[i + 1]);
        }
        return body;
    }

    Wire.Answer merge(String method, String source, String target, Object... more) {
        return call("POST", repo.path("/merges"), request(method, source, target, more));
    }

    /** Sends a dry run and then the merge, and gives the second answer. The two must agree. */
    Wire.Answer previewAndMerge(String method, String source, String target, Object... more) {
        Map<String, Object> dryRun = request(method, source, target, more);
        dryRun.put("dry_run", true);
        dryRun.remove("author");
        Wire.Answer preview = call("POST", repo.path("/merges"), dryRun);
        Wire.Answer real = merge(method, source, target, more);
        assertThat(preview.status()).as(preview.text() + real.text()).isEqualTo(real.status());
        for (String field : List.of("tree", "merge_base", "up_to_date", "code", "field", "conflicts")) {
            assertThat(preview.json().path(field))
                    .as(field)
                    .isEqualTo(real.json().path(field));
        }
        assertThat(preview.json().hasNonNull("sha")).isFalse();
        return real;
    }

    /** As {@link #previewAndMerge}, for a merge that must succeed. Gives the target's new tip. */
    String merged(String method, String source, String target, Object... more) {
        String sha = previewAndMerge(method, source, target, more)
                .expect(200)
                .json()
                .get("sha")
                .asText();
        assertThat(tip(target)).isEqualTo(sha);
        return sha;
    }

    Wire.Answer mergeWithKey(String key, Map<String, Object> body) {
        String headers = "Content-Type: application/json\r\nIdempotency-Key: " + key + "\r\n";
        return Unchecked.get(() -> wire.send(
                "POST", "/api/v1" + repo.path("/merges"), headers, new ObjectMapper().writeValueAsBytes(body)));
    }

    String tip(String revision) {
        return get("/commits/" + revision.replace("/", "%2F")).get("sha").asText();
    }

    /** Fetches the commit, and gives its files as {@code path:line}. */
    List<String> lines(String sha) {
        git.run("fetch", "--quiet", repo.url(), sha);
        return git.run("grep", "", sha)
                .lines()
                .map(line -> line.substring(sha.length() + 1))
                .toList();
    }

    JsonNode get(String below) {
        return call("GET", repo.path(below), null).expect(200).json();
    }

    Wire.Answer call(String method, String path, Object body) {
        return Unchecked.get(() -> wire.call(method, path, body));
    }

    static JsonNode refused(Wire.Answer answer, int status, String code) {
        JsonNode problem = answer.expect(status).json();
        assertThat(problem.get("code").asText()).as(answer.text()).isEqualTo(code);
        return problem;
    }

    static void invalid(Wire.Answer answer, String field) {
        assertThat(refused(answer, 400, "invalid_argument").path("field").asText())
                .as(answer.text())
                .isEqualTo(field);
    }

    @Override
    public void close() {
        wire.close();
    }

    private void data(String text) {
        unimported.append("data " + text.getBytes(UTF_8).length + "\n" + text + "\n");
    }

    private static String[] concat(List<String> first, String... more) {
        return Stream.concat(first.stream(), Stream.of(more)).toArray(String[]::new);
    }
}

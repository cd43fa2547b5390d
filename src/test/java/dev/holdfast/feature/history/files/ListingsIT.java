package dev.holdfast.feature.history.files;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.feature.history.TangledHistory;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.ObjectId;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Recursive listings and last commits, compared with stock Git. */
class ListingsIT {
    private static final String DIRECTORY = "40000";
    private static final String FILE = "100644";

    private static Wire wire;
    private static Repo repo;
    private static Git git;
    private static ObjectId blob;

    @BeforeAll
    static void start() {
        wire = new Wire(Node.shared());
        repo = Repo.create(Node.shared());
        git = Git.init(repo.node().token(), "--bare");
        blob = git.writeObject("blob", "text".getBytes(UTF_8));
    }

    @AfterAll
    static void stop() {
        wire.close();
    }

    @ParameterizedTest
    @MethodSource("dev.holdfast.feature.history.TangledHistory#all")
    void listingsAndLastCommitsEqualGits(TangledHistory history) throws IOException {
        Random random = history.random();
        List<String> commits = history.commits();
        for (int round = 0; round < 4; round++) {
            String commit =
                    round == 0 ? history.git().run("rev-parse", "main") : commits.get(random.nextInt(commits.size()));
            String files = history.repo().path("/commits/" + commit + "/files");

            List<JsonNode> all = list(
                    files + "?recursive=true&last_commit=true&limit=" + (round == 0 ? 1000 : 1 + random.nextInt(9)));

            assertThat(all.stream().map(ListingsIT::asGitLists).collect(Collectors.joining()))
                    .isEqualTo(history.git().octets("ls-tree", "-r", "-t", "-z", commit));
            assertLastCommits(history.git(), commit, all);
            assertThat(list(files + "?last_commit=true&limit=4")).isEqualTo(below(all, "[^/]+"));
            for (JsonNode entry : all) {
                String own = files + "/" + entry.get("encoded_path").asText() + "?last_commit=true";
                if (entry.get("type").asText().equals("directory")) {
                    String prefix = Pattern.quote(path(entry) + "/");
                    assertThat(list(own)).isEqualTo(below(all, prefix + "[^/]+"));
                    assertThat(list(own + "&recursive=true&limit=3")).isEqualTo(below(all, prefix + "(?s).+"));
                } else if (round == 0) {
                    assertThat(list(own)).containsExactly(entry);
                }
            }
        }
    }

    @Test
    void anEmptyDirectoryOrAnotherSpellingOfAModeIsNoChange() throws IOException {
        String hollow = entry(DIRECTORY, "hollow", tree(entry(DIRECTORY, "empty", tree())));
        String file = entry(FILE, "file", blob);
        String first = commit(
                tree(entry(DIRECTORY, "a", tree(file)), entry(DIRECTORY, "b", tree(file)), file, hollow), "First");
        String emptied = commit(tree(entry(DIRECTORY, "a", tree(file)), file), "Emptied", first);
        String oddFile = entry("100654", "file", blob);
        String odd = push(commit(
                tree(entry(DIRECTORY, "a", tree(oddFile, hollow)), entry(DIRECTORY, "b", tree()), oddFile, hollow),
                "Odd",
                emptied));

        List<JsonNode> all = list(files(odd, "?recursive=true&last_commit=true"));

        assertLastCommits(git, odd, all);
        assertThat(below(all, "[^/]+")).map(ListingsIT::lastCommit).containsExactly(first, emptied, first, "");
        assertThat(all.stream().map(ListingsIT::asGitLists).collect(Collectors.joining()))
                .isEqualTo(git.octets("ls-tree", "-r", "-t", "-z", odd));
    }

    @Test
    void treesThatRepeatIntoBillionsOfEntriesArePagedFromAnyPlace() throws IOException {
        String root = push(commit(
                tree(
                        entry(DIRECTORY, "full", repeated(tree(entry(FILE, "file", blob)))),
                        entry(DIRECTORY, "hollow", repeated(tree()))),
                "Bomb"));

        Wire.Answer first = get(files(root, "?recursive=true&last_commit=true"));
        List<JsonNode> last = list(files(root, "/full?recursive=true&cursor=" + cursor(root, "9.".repeat(11) + "8")));

        assertThat(first.json()).hasSize(100).map(ListingsIT::lastCommit).containsOnly(root);
        assertThat(first.next()).isNotNull();
        String deepest = "full" + "/9".repeat(11);
        assertThat(last)
                .map(ListingsIT::path)
                .containsExactly(deepest + "/8/file", deepest + "/9", deepest + "/9/file");
        assertThat(list(files(root, "?last_commit=true")))
                .map(ListingsIT::lastCommit)
                .containsExactly(root, "");
    }

    @Test
    void aRecursiveListingRefusesPathsThatAreTooDeepOrTooLong() throws IOException {
        ObjectId deep = tree(entry(FILE, "file", blob));
        for (int depth = 1; depth < 512; depth++) {
            deep = tree(entry(DIRECTORY, "d", deep));
        }
        String name = "n".repeat(4096);
        String root = push(commit(
                tree(entry(DIRECTORY, "deep", deep), entry(DIRECTORY, "long", tree(entry(FILE, name, blob)))), "Odd"));

        assertThat(list(files(root, "/deep?recursive=true&last_commit=true&limit=255")))
                .hasSize(512);
        assertThat(list(files(root, "/long?last_commit=true")))
                .map(ListingsIT::path)
                .containsExactly("long/" + name);
        problem(repo.node().api().get(files(root, "?recursive=true&limit=1000")), 413, "too_large")
                .body("detail", containsString("512 deep"));
        problem(repo.node().api().get(files(root, "/long?recursive=true")), 413, "too_large")
                .body("detail", containsString("4096 bytes"));
    }

    @Test
    void aPageOfLongMessagesEndsEarlyAndTheNextGoesOn() throws IOException {
        List<String> names = IntStream.range(10, 25).mapToObj(Integer::toString).toList();
        String root = push(commit(
                tree(names.stream().map(name -> entry(FILE, name, blob)).toArray(String[]::new)), "m".repeat(200_000)));

        Wire.Answer first = get(files(root, "?last_commit=true"));

        assertThat(first.json()).hasSize(11);
        assertThat(list(first.next())).map(ListingsIT::path).isEqualTo(names.subList(11, 15));
    }

    @Test
    void theCursorStaysWithItsCommitAndTheEtagCoversTheCommitAndTheOptions() throws IOException {
        ObjectId tree = tree(entry(FILE, "a", blob), entry(FILE, "b", blob));
        String old = commit(tree, "Old");
        git.run("push", "--quiet", repo.url(), old + ":refs/heads/moving");
        String url = files("moving", "?last_commit=true&limit=1");
        Wire.Answer before = get(url);
        String held = "If-None-Match: " + before.headers().get("etag") + "\r\n";
        wire.send("GET", "/api/v1" + url, held, new byte[0]).expect(304);
        wire.send("GET", "/api/v1" + files("moving", "?limit=1"), held, new byte[0])
                .expect(200);

        String rewritten = commit(tree, "The same files");
        git.run("push", "--quiet", "--force", repo.url(), rewritten + ":refs/heads/moving");

        assertThat(list(before.next())).map(ListingsIT::lastCommit).containsExactly(old);
        assertThat(wire.send("GET", "/api/v1" + url, held, new byte[0])
                        .expect(200)
                        .json())
                .map(ListingsIT::lastCommit)
                .containsExactly(rewritten);
    }

    @Test
    void eitherOptionMakesAFileAListOfItself() throws IOException {
        String root = push(commit(tree(entry(FILE, "file", blob)), "One file"));

        assertThat(get(files(root, "/file")).text()).isEqualTo("text");
        for (String option : List.of("recursive=true", "recursive=false", "last_commit=false")) {
            Wire.Answer answer = get(files(root, "/file?" + option));
            assertThat(answer.headers()).containsEntry("holdfast-entry-type", "file");
            assertThat(answer.json())
                    .map(entry -> path(entry) + lastCommit(entry))
                    .containsExactly("file");
        }
    }

    @Test
    void badOptionsAndForgedCursorsAreRefused() {
        String root = push(commit(
                tree(entry(DIRECTORY, "a", tree(entry(FILE, "b", blob))), entry(FILE, "c", blob)), "Small"));
        Api api = repo.node().api();

        invalid(api.get(files(root, "?recursive=deeply")), "recursive");
        invalid(api.get(files(root, "?last_commit=2")), "last_commit");
        for (String position : List.of("2", "0.1", "1.0", "0.0.0", "0.", "-1", "zzzzzzzzzz")) {
            invalid(api.get(files(root, "?recursive=true&cursor=" + cursor(root, position))), "cursor");
        }
        invalid(api.get(files(root, "?cursor=" + cursor(root, "0.0"))), "cursor");
        invalid(api.get(files(root, "/c?recursive=true&cursor=" + cursor(root, "0"))), "cursor");
        problem(api.get(files(root, "/nothing?last_commit=true")), 404, "not_found");
    }

    private static void assertLastCommits(Git reference, String commit, List<JsonNode> entries) {
        for (JsonNode entry : entries) {
            String expected =
                    reference.octets("--literal-pathspecs", "log", "-1", "--format=%H", commit, "--", path(entry));
            assertThat(lastCommit(entry)).as("%s in %s", path(entry), commit).isEqualTo(expected.strip());
        }
    }

    private static String asGitLists(JsonNode entry) {
        String type = switch (entry.get("type").asText()) {
            case "directory" -> "tree";
            case "submodule" -> "commit";
            default -> "blob";
        };
        return entry.get("mode").asText() + " " + type + " " + entry.get("sha").asText() + "\t" + path(entry) + "\0";
    }

    private static List<JsonNode> below(List<JsonNode> entries, String pattern) {
        return entries.stream().filter(entry -> path(entry).matches(pattern)).toList();
    }

    private static String path(JsonNode entry) {
        return URLDecoder.decode(entry.get("encoded_path").asText(), ISO_8859_1);
    }

    private static String lastCommit(JsonNode entry) {
        return entry.path("last_commit").path("sha").asText();
    }

    private static List<JsonNode> list(String path) throws IOException {
        List<JsonNode> entries = new ArrayList<>();
        for (String next = path; next != null; ) {
            Wire.Answer page = get(next);
            page.json().forEach(entries::add);
            next = page.next();
        }
        return entries;
    }

    private static Wire.Answer get(String path) throws IOException {
        return wire.call("GET", path, null).expect(200);
    }

    private static String files(String rev, String below) {
        return repo.path("/commits/" + rev + "/files" + below);
    }

    private static String cursor(String commit, String position) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString((commit + ":" + position).getBytes(UTF_8));
    }

    /** Twelve levels of ten directories, with this tree at the bottom. */
    private static ObjectId repeated(ObjectId bottom) {
        ObjectId top = bottom;
        for (int level = 0; level < 12; level++) {
            ObjectId below = top;
            top = tree(IntStream.range(0, 10)
                    .mapToObj(name -> entry(DIRECTORY, "" + name, below))
                    .toArray(String[]::new));
        }
        return top;
    }

    private static String entry(String mode, String name, ObjectId id) {
        return mode + " " + name + "\0" + new String(HexFormat.of().parseHex(id.name()), ISO_8859_1);
    }

    private static ObjectId tree(String... entries) {
        return git.writeObject("tree", String.join("", entries).getBytes(ISO_8859_1));
    }

    private static String commit(ObjectId tree, String message, String... parents) {
        String person = "Test <test@example.invalid> 1600000000 +0000\n";
        String text = "tree " + tree.name() + "\n"
                + Stream.of(parents).map(parent -> "parent " + parent + "\n").collect(Collectors.joining())
                + "author " + person + "committer " + person + "\n" + message + "\n";
        return git.writeObject("commit", text.getBytes(UTF_8)).name();
    }

    private static String push(String commit) {
        git.run("push", "--quiet", repo.url(), commit + ":refs/heads/" + UUID.randomUUID());
        return commit;
    }
}

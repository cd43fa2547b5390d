package dev.holdfast.disk.receive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What a user is told of a tree that is a danger to a checkout, and what becomes of a stored history that has such trees. */
class DangerousTreesIT {
    private static final String STREAM = ".git::$INDEX_ALLOCATION";
    private static final String BAD_URL = "[submodule \"lib\"]\n\tpath = lib\n\turl = -hunter2\n";

    private final Node node = Node.shared();
    private final Git git = Git.init(node.token());

    @Test
    void aRefusalNamesTheEntryAndTheDangerAndLeavesNoFile() {
        Repo repo = Repo.create(node);

        assertThat(refusal(repo, commit(file(STREAM, "text")))).contains("'" + STREAM + "' in the tree", "hasDotgit");
        assertThat(refusal(repo, commit("120000 blob " + blob("elsewhere") + "\t.gitmodules")))
                .contains("gitmodulesSymlink");
        assertThat(refusal(repo, commit(file(".gitmodules", BAD_URL))))
                .contains("gitmodulesUrl")
                .doesNotContain("hunter2");

        assertThat(repo.refs()).isEmpty();
        assertThat(GitExchange.files(repo)).isEmpty();
    }

    @Test
    void whatOnlySomeBuildsOfGitRefuseAndWhatIsTooLargeToCheckIsRefused() {
        Repo repo = Repo.create(node);
        String manySpellings = IntStream.range(0, 1001)
                .mapToObj(i -> "100644 blob " + TreePush.idOf("") + "\t.gitmodules:" + i)
                .collect(Collectors.joining("\n"));
        blob("");

        assertThat(report(repo, ".gitmodules", "\u00ef\u00bb\u00bf" + BAD_URL)).contains("gitmodulesUrl");
        assertThat(report(repo, ".gitmodules", BAD_URL.replace("= -", "= \\\u00ff-")))
                .contains("gitmodulesUrl");
        assertThat(report(repo, "x".repeat(4097), "")).contains("largePathname");
        assertThat(report(repo, ".gitmodules", "\n".repeat((16 << 20) + 1))).contains("gitmodulesLarge");
        assertThat(refusal(repo, commit(manySpellings))).contains("over 1000 entries");
    }

    @Test
    void aFileThatArrivesAsADeltaIsChecked() {
        Repo repo = Repo.create(node);
        String good = IntStream.range(0, 100)
                .mapToObj(i -> "[submodule \"lib%d\"]\n\turl = ../lib%d.git\n".formatted(i, i))
                .collect(Collectors.joining());
        git.commit("good", ".gitmodules", good);
        git.run("push", repo.url(), "main");

        assertThat(refusal(repo, git.commit("bad", ".gitmodules", good + BAD_URL)))
                .contains("gitmodulesUrl");
        git.run("reset", "--hard", "HEAD^");
        git.commit("better", ".gitmodules", good + "\tbranch = main\n");
        git.run("push", repo.url(), "main");
    }

    @Test
    void aStoredHistoryWithDangersWorksAsAnyOtherAndTakesNoNewOne() {
        String streamEntry = file(STREAM, "text");
        String inner = "040000 tree " + tree(file(".gitattributes", "a".repeat(3000)));
        String entries = String.join("\n", streamEntry, file(".gitmodules", BAD_URL), inner + "\tbelow");
        String stored = commit(entries);
        Repo adopted = adopt(stored);

        Repo restored = Backups.restore(node, Backups.take(adopted));
        restored.prune(0);
        restored.verify();
        restored.get("/commits/{}/files/.gitmodules", stored).body(equalTo(BAD_URL));
        assertThat(restored.canFetch(stored)).isTrue();

        Repo fork = Repo.create(node);
        node.api()
                .post(
                        "/keep-around",
                        Map.of(
                                "repositories",
                                List.of(Map.of("id", fork.id())),
                                "shas",
                                List.of(stored),
                                "from_repository_id",
                                restored.id()));
        fork.awaitPin(stored, "kept");
        // The fork shows no ref, so Git sends the whole history again.
        git.run("push", fork.url(), stored + ":refs/heads/main");

        String below = "040000 tree " + tree(file(".gitattributes", "a".repeat(3000)) + "\n" + file("more", "text"));
        String onTop = child(stored, entries.replace(inner, below) + "\n" + file("new", "text"));
        git.run("push", restored.url(), onTop + ":refs/heads/main");
        assertThat(refusal(restored, child(onTop, file(".gitmodules", BAD_URL + "\n"))))
                .contains("gitmodulesUrl");
        assertThat(refusal(restored, child(onTop, file("git~1 ", "text")))).contains("hasDotgit");
    }

    private Repo adopt(String commit) {
        git.run("update-ref", "refs/heads/main", commit);
        String name = UUID.randomUUID() + ".git";
        Path directory = node.dataDir().resolve("repositories").resolve(name);
        git.run("clone", "--quiet", "--bare", "--template=", "--no-hardlinks", ".", directory.toString());
        Map<String, String> request = Map.of("node", node.name(), "replica_path", name, "relative_path", name);
        return new Repo(
                node,
                node.api()
                        .post("/repositories/adopt", request)
                        .statusCode(201)
                        .extract()
                        .jsonPath()
                        .getLong("id"));
    }

    private String refusal(Repo repo, String commit) {
        Git.Result push = git.attempt("push", repo.url(), commit + ":refs/heads/main");
        assertThat(push.succeeded()).isFalse();
        return push.err();
    }

    private static String report(Repo repo, String name, String content) {
        TreePush push = new TreePush();
        return TreePush.send(push.of(push.tree("100644", name, push.blob(content)), "Risky"), repo);
    }

    private String commit(String entries) {
        return git.run("commit-tree", "-m", "Risky", tree(entries));
    }

    private String child(String parent, String entries) {
        return git.run("commit-tree", "-m", "Risky", "-p", parent, tree(entries));
    }

    private String tree(String entries) {
        return git.pipe((entries + "\n").getBytes(UTF_8), "mktree");
    }

    private String file(String name, String content) {
        return "100644 blob " + blob(content) + "\t" + name;
    }

    private String blob(String content) {
        return git.pipe(content.getBytes(UTF_8), "hash-object", "-w", "--stdin");
    }
}

package dev.holdfast.feature.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Pushes by stock Git, and what its user is told. */
class PushIT {
    private final Repo repo = Repo.create(Node.shared());
    private final Git git = Git.init(Node.ADMIN_TOKEN);

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void refsAreCreatedMovedForcedAndDeletedThroughTheWritePath(int protocol) {
        git.run("config", "protocol.version", Integer.toString(protocol));
        String first = git.commit("first");
        assertThat(push("--progress", "main", "main:refs/heads/other").err())
                .contains("remote: Checked 3 objects.", "[new branch]");
        git.commit("second");
        assertThat(push("--quiet", "main").err()).isEmpty();
        push("--force", first + ":refs/heads/main", ":other");

        assertThat(repo.refs()).isEqualTo(Map.of("refs/heads/main", first));
        repo.get("").body("generation", equalTo(3));
    }

    @Test
    void aShallowCloneCanPushWhereTheRestOfItsHistoryIs() {
        repo.pushCommits("main", 5);
        Git shallow = Git.cloneOf(repo.url(), Node.ADMIN_TOKEN, "--depth=1");
        String sha = shallow.commit("on top");
        shallow.run("push");
        assertThat(repo.refs()).containsEntry("refs/heads/main", sha);

        Repo empty = Repo.create(Node.shared());
        assertThat(shallow.attempt("push", empty.url(), "main").err())
                .contains("its history is incomplete", "[remote rejected]");
        assertThat(empty.refs()).isEmpty();
        assertThat(GitExchange.files(empty)).isEmpty();
    }

    @Test
    void aMirrorPushLeavesThePins() {
        repo.patch(Map.of("default_branch", "main")).statusCode(200);
        String pinned = repo.pushCommits("topic", 1).get(0);
        repo.pin("review", pinned).statusCode(200);
        git.commit("elsewhere");

        assertThat(push("--mirror").succeeded()).isTrue();

        repo.prune(0);
        assertThat(repo.refs()).containsOnlyKeys("refs/heads/main");
        assertThat(repo.canFetch(pinned)).isTrue();
    }

    @Test
    void aPushThatNamesAPinIsRefusedForThatRefOrIfAtomicForAll() {
        String pinned = repo.pushCommits("topic", 1).get(0);
        repo.pin("review", pinned).statusCode(200);
        String pin = "refs/keep-around/" + pinned;
        git.commit("other");

        assertThat(push("--atomic", "main", "+main:" + pin).err()).contains("is protected", "the push is atomic");
        assertThat(repo.refs()).containsOnlyKeys("refs/heads/topic");

        assertThat(push("main", ":" + pin).err()).contains("is protected", "[new branch]");
        assertThat(repo.refs()).containsOnlyKeys("refs/heads/topic", "refs/heads/main");
        repo.get("/pins/" + pinned).body("state", equalTo("kept"));
    }

    @Test
    void anAtomicPushIsOneGeneration() {
        git.commit("first");
        git.run("tag", "v1");

        assertThat(push("--atomic", "main", "v1").succeeded()).isTrue();

        assertThat(repo.refs()).containsOnlyKeys("refs/heads/main", "refs/tags/v1");
        repo.get("").body("generation", equalTo(1));
    }

    @Test
    void aRefThatCannotBeIsRefusedWithTheReason() {
        git.commit("first");
        push("main");

        assertThat(push("main:refs/heads/main/below").err()).contains("cannot be created while refs/heads/main exists");
        assertThat(push(git.run("rev-parse", "main^{tree}") + ":refs/heads/tree")
                        .err())
                .contains("must point at a commit");
        assertThat(repo.refs()).containsOnlyKeys("refs/heads/main");
    }

    @Test
    void namesFromAllOfUnicodeRoundTrip() {
        String sha = git.commit("first");
        // UTF-8 and UTF-16 disagree on whether an emoji comes before a full-width character.
        List<String> names = Stream.of("équipe", "a", "😀", "（x）", "😁", "～", "z")
                .map(name -> "refs/heads/" + name)
                .toList();
        for (String name : names) {
            git.run("push", repo.url(), "main:" + name);
            assertThat(repo.refs()).containsEntry(name, sha);
        }
        repo.pin("review", sha).statusCode(200);
        git.run("tag", "--annotate", "--message=Party", "🎉");
        git.run("push", repo.url(), ":refs/heads/😀", "🎉");
        git.run("push", repo.url(), ":refs/heads/a");

        assertThat(repo.refs()).hasSize(names.size() - 1).doesNotContainKeys("refs/heads/😀", "refs/heads/a");
        assertThat(git.run("ls-remote", repo.url())).contains(sha + "\trefs/tags/🎉^{}");
    }

    @Test
    void oldHistoryWithHarmlessFlawsIsAccepted() {
        String tree = tree("040000", "dir", tree("100644", "file", object("blob", "text")));
        String badZone = commit(tree, "", "A <a@example.invalid> 1 +051800");
        String noSpace = commit(tree, "parent " + badZone + "\n", "A <a@example.invalid>1 +0000");

        git.run("push", repo.url(), noSpace + ":refs/heads/main");

        repo.prune(0);
        assertThat(Git.cloneOf(repo.url(), Node.ADMIN_TOKEN)
                        .run("rev-list", "HEAD")
                        .lines())
                .containsExactly(noSpace, badZone);
    }

    @ParameterizedTest
    @ValueSource(strings = {".git", ".GIT", "git~1", ".."})
    void aTreeThatWouldWriteOutsideACheckoutIsRefusedWithTheReason(String name) {
        String sha = commit(tree("100644", name, object("blob", "text")), "", "A <a@example.invalid> 1 +0000");

        assertThat(push(sha + ":refs/heads/main").err()).contains("invalid name '" + name + "'", "[remote rejected]");
        assertThat(repo.refs()).isEmpty();
        assertThat(GitExchange.files(repo)).isEmpty();
    }

    @Test
    void fiftyMebibytesArePushedWithDefaultSettings() {
        String sha = git.commit("large", "noise", GitExchange.noise(50 << 20));

        git.run("push", repo.url(), "main");

        assertThat(repo.refs()).containsEntry("refs/heads/main", sha);
        repo.node().api().delete(repo.path("")).statusCode(204);
    }

    @Test
    void theUserIsToldOfAWrongTokenOrName() {
        git.commit("first");

        assertThat(git.as("wrong").attempt("push", repo.url(), "main").err()).contains("Authentication failed");
        assertThat(git.attempt("push", repo.node().url() + "/git/default/no/such.git", "main")
                        .err())
                .contains("remote: There is no repository \"no/such.git\"");
    }

    private Git.Result push(String... arguments) {
        return git.attempt(Stream.concat(Stream.of("push", repo.url()), Stream.of(arguments))
                .toArray(String[]::new));
    }

    private String commit(String tree, String parents, String person) {
        return object("commit", "tree %s\n%sauthor %s\ncommitter %s\n\nold\n".formatted(tree, parents, person, person));
    }

    private String tree(String mode, String name, String sha) {
        return object(
                "tree", mode + " " + name + "\0" + new String(HexFormat.of().parseHex(sha), ISO_8859_1));
    }

    private String object(String type, String content) {
        return git.pipe(content.getBytes(ISO_8859_1), "hash-object", "-w", "--literally", "--stdin", "-t", type);
    }
}

package dev.holdfast.feature.git;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Tool;
import dev.holdfast.harness.Unchecked;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Other implementations of Git clone, fetch and push. Stock Git then checks what they have. */
@Tag("slow")
class OtherClientsIT {
    private final Repo repo = Repo.create(Node.shared());
    private final Git author = Git.init(Node.ADMIN_TOKEN);

    /** A script that takes a command, a URL, a directory, a token and a depth. {@code .ci/tools} provides what runs it. */
    enum Client {
        LIBGIT2("python-with-git-libraries", "with_libgit2.py"),
        DULWICH("python-with-git-libraries", "with_dulwich.py"),
        ISOMORPHIC_GIT("node-with-isomorphic-git", "with_isomorphic_git.cjs");

        private final String runner;
        private final String script;

        Client(String runner, String script) {
            this.runner = runner;
            this.script = "src/test/resources/clients/" + script;
        }
    }

    @BeforeEach
    void pushHistory() {
        author.commits("main", 5);
        author.run("tag", "--annotate", "--message=One", "v1", "main~3");
        author.commit("with a file");
        author.run("push", "--quiet", "--mirror", repo.url());
    }

    @ParameterizedTest
    @EnumSource
    void itClonesFetchesAndPushes(Client client) {
        Git clone = Git.empty("");
        run(client, "clone", clone, 0);
        assertThat(clone.run("rev-parse", "HEAD", "v1")).isEqualTo(author.run("rev-parse", "main", "v1"));

        String newer = pushOneMore();
        run(client, "fetch", clone, 0);
        assertThat(clone.run("rev-list", "--count", newer)).isEqualTo("7");

        pushFrom(client, clone);
    }

    @ParameterizedTest
    @EnumSource
    void itClonesShallowlyDeepensAndPushes(Client client) {
        Git clone = Git.empty("");
        run(client, "clone", clone, 1);
        assertThat(clone.run("rev-list", "HEAD")).isEqualTo(author.run("rev-parse", "main"));

        String newer = pushOneMore();
        run(client, "fetch", clone, 3);
        assertThat(clone.run("rev-list", newer)).isEqualTo(author.run("rev-list", "-3", "main"));

        pushFrom(client, clone);
    }

    @Test
    void gitLfsIsToldThatItIsNotServed() {
        new Tool("git-lfs").require();
        author.run("lfs", "install", "--local");
        author.run("lfs", "track", "*.bin");
        author.commit("a large file", "large.bin", "content");

        Git.Result push = author.attempt("push", repo.url(), "main");

        assertThat(push.succeeded()).isFalse();
        assertThat(push.err()).contains("Holdfast does not serve Git LFS");
    }

    private String pushOneMore() {
        String sha = author.commit("newer");
        author.run("push", "--quiet", repo.url(), "main");
        return sha;
    }

    private void pushFrom(Client client, Git clone) {
        clone.run("fsck", "--strict");
        clone.run("switch", "--create", "topic");
        String sha = clone.commit("theirs");
        run(client, "push", clone, 0);
        assertThat(repo.refs()).containsEntry("refs/heads/topic", sha);
    }

    private void run(Client client, String command, Git clone, int depth) {
        Unchecked.run(() -> new Tool(client.runner)
                .run(
                        client.script,
                        command,
                        repo.url(),
                        clone.directory().toString(),
                        Node.ADMIN_TOKEN,
                        Integer.toString(depth)));
    }
}

package dev.holdfast.feature.rules;

import static dev.holdfast.feature.rules.RuledRepo.MAIN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Repo;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HiddenRefsIT {
    private static final String REQUEST = "refs/merge-requests/1/head";
    private static final List<String> PROTOCOLS = List.of("protocol.version=0", "protocol.version=2");

    private final RuledRepo ruled = new RuledRepo();
    private final Repo repo = ruled.repo;
    private final Git git = ruled.git;
    private final String tip = ruled.commits.get(2);

    @Test
    void aFetchSeesNoHiddenRefButMayAskForItsCommit() {
        String proposed = ruled.commitOn(tip);
        git.run("tag", "--annotate", "--message", "Tag", "internal", ruled.commits.get(0));
        String tag = git.run("rev-parse", "internal");
        git.run("push", repo.url(), proposed + ":" + REQUEST, "internal");
        repo.prune(3600);
        PROTOCOLS.forEach(
                protocol -> assertThat(objectsOfAFetchOfMain(protocol)).contains(tag));

        ruled.putRules("""
                [{'pattern': 'refs/merge-requests/*', 'deny': ['create'], 'unless_scope': 'write', 'hidden': true},
                 {'pattern': 'refs/tags/int*', 'hidden': true}]""");

        for (String protocol : PROTOCOLS) {
            assertThat(git.run("-c", protocol, "ls-remote", repo.url()).lines())
                    .containsExactly(tip + "\tHEAD", tip + "\t" + MAIN);
            assertThat(objectsOfAFetchOfMain(protocol)).contains(tip).doesNotContain(tag, proposed);
            Git mirror = Git.cloneOf(repo.url(), ruled.node.token(), "--mirror", "--config", protocol);
            assertThat(objects(mirror)).contains(tip).doesNotContain(tag, proposed);
            assertThat(mirror.attempt("fetch", "--shallow-exclude=internal", repo.url(), "main")
                            .err())
                    .contains("'internal' is not a ref");
            mirror.run("fetch", repo.url(), proposed);
            assertThat(objects(mirror)).contains(proposed);
        }
        assertThat(ruled.call("GET", "/refs", null).text()).contains(REQUEST, "refs/tags/internal");
    }

    @Test
    void aHiddenDefaultBranchTakesHeadAndTheBasePackWithIt() {
        git.run("push", repo.url(), ruled.commits.get(0) + ":refs/heads/public");
        repo.prune(3600);
        ruled.putRules("[{'pattern': 'refs/heads/main', 'hidden': true}]");

        for (String protocol : PROTOCOLS) {
            assertThat(git.run("-c", protocol, "ls-remote", "--symref", repo.url()))
                    .isEqualTo(ruled.commits.get(0) + "\trefs/heads/public");
            assertThat(objects(Git.cloneOf(repo.url(), ruled.node.token(), "--mirror", "--config", protocol)))
                    .contains(ruled.commits.get(0))
                    .doesNotContain(tip);
        }
        String listed = ruled.node
                .api()
                .request()
                .header("Git-Protocol", "version=2")
                .contentType("application/x-git-upload-pack-request")
                .body("0014command=ls-refs\n0001000csymrefs\n000bunborn\n0000".getBytes(UTF_8))
                .post(repo.url() + "/git-upload-pack")
                .asString();
        assertThat(listed).contains("refs/heads/public").doesNotContain("HEAD");
    }

    @Test
    void aPushIsShownTheHiddenRefsThatItsCallerMayChange() {
        git.run("push", repo.url(), tip + ":" + REQUEST, tip + ":refs/drafts/open", tip + ":refs/drafts/locked");
        ruled.putRules("""
                [{'pattern': 'refs/merge-requests/*', 'deny': ['create', 'update', 'delete'], 'unless_scope': 'admin', 'hidden': true},
                 {'pattern': 'refs/drafts/*', 'deny': ['force'], 'hidden': true},
                 {'pattern': 'refs/drafts/locked', 'deny': ['update', 'delete']}]""");
        String writer = ruled.token("push");
        String limited = ruled.token(Map.of("scope", "push", "refs", List.of("refs/heads/*")));
        String next = ruled.commitOn(tip);

        assertThat(advertisedToPush(writer)).contains(MAIN, "refs/drafts/open").doesNotContain(REQUEST, "locked");
        assertThat(advertisedToPush(limited)).contains(MAIN).doesNotContain("refs/drafts/");
        assertThat(advertisedToPush(ruled.node.token())).contains(REQUEST).doesNotContain("locked");
        assertThat(ruled.push(git.as(writer), next + ":" + REQUEST).err()).contains(REQUEST + " is protected");
        git.as(writer).run("push", repo.url(), next + ":refs/drafts/open");
        git.run("push", repo.url(), next + ":" + REQUEST);

        ruled.putRules("[]");
        assertThat(repo.refs())
                .isEqualTo(Map.of(MAIN, tip, REQUEST, next, "refs/drafts/open", next, "refs/drafts/locked", tip));
    }

    @Test
    void pushingAMirrorBackDeletesNoHiddenRef() {
        git.run("push", repo.url(), tip + ":" + REQUEST, tip + ":refs/drafts/open", tip + ":refs/heads/old");
        ruled.putRules("""
                [{'pattern': 'refs/merge-requests/*', 'deny': ['delete'], 'unless_scope': 'write', 'hidden': true},
                 {'pattern': 'refs/drafts/*', 'hidden': true}]""");
        Git mirror = Git.cloneOf(repo.url(), ruled.node.token(), "--mirror");
        mirror.run("update-ref", "-d", "refs/heads/old");

        assertThat(mirror.attempt("push", "--mirror", repo.url()).err())
                .contains(REQUEST + " is hidden", "refs/drafts/open is hidden", "ref-transactions");
        ruled.transact(RuledRepo.update(REQUEST, tip, null)).expect(200);

        ruled.putRules("[]");
        assertThat(repo.refs()).isEqualTo(Map.of(MAIN, tip, "refs/drafts/open", tip));
    }

    private String advertisedToPush(String token) {
        return ruled.node
                .api()
                .as(token)
                .request()
                .get(repo.url() + "/info/refs?service=git-receive-pack")
                .then()
                .statusCode(200)
                .extract()
                .asString();
    }

    /** The request is the same whichever refs there are. It asks for tags to follow. */
    private String objectsOfAFetchOfMain(String protocol) {
        Git clone = Git.cloneOf(repo.url(), ruled.node.token(), "--bare", "--single-branch", "--config", protocol);
        return objects(clone);
    }

    private static String objects(Git clone) {
        return clone.run("cat-file", "--batch-all-objects", "--batch-check");
    }
}

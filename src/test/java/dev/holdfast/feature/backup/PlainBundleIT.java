package dev.holdfast.feature.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class PlainBundleIT {
    private final Node node = Node.shared();
    private final Git git = Git.init("");

    @Test
    void aBundleOfEitherVersionGivesItsRefsItsPinsAndItsDefaultBranch() {
        String first = git.commit("one");
        String kept = git.commits("gone", 1).get(0);
        git.run("branch", "-D", "gone");
        git.run("update-ref", "refs/keep-around/" + kept, kept);
        git.run("checkout", "--quiet", "-b", "trunk");
        String second = git.commit("two");
        git.run("tag", "-a", "-m", "one", "v1", first);
        git.run("update-ref", "refs/reviews/1", first);
        git.run("worktree", "add", "--quiet", "--detach", "other");

        for (String version : List.of("--version=2", "--version=3")) {
            Repo restored = Backups.restore(node, bundle(version, "x", "--all").getBytes(ISO_8859_1));

            assertThat(restored.refs())
                    .isEqualTo(Map.of(
                            "refs/heads/main", first,
                            "refs/heads/trunk", second,
                            "refs/reviews/1", first,
                            "refs/tags/v1", git.run("rev-parse", "v1")));
            restored.get("").body("default_branch", equalTo("trunk"));
            restored.get("/pins/" + kept).body("state", equalTo("kept")).body("owners.owner", contains("imported"));
        }
    }

    @Test
    @Tag("slow")
    void aBundleOfOnlyHeadGetsABranch() {
        String tip = git.commit("one");

        assertThat(Backups.restore(node, bundle("x", "HEAD").getBytes(ISO_8859_1))
                        .refs())
                .isEqualTo(Map.of("refs/heads/main", tip));
    }

    @Test
    @Tag("slow")
    void aBundleThatIsNotAWholeRepositoryIsRefused() {
        git.commit("one");
        git.commit("two");
        String whole = bundle("--version=3", "x", "main");
        String partial = bundle("x", "main~1..main");

        assertRefused(partial, "prerequisites");
        assertRefused(partial.replaceFirst("\n-.*", ""), "history is incomplete");
        assertRefused(bundle("x", "--filter=blob:none", "main"), "filter");
        assertRefused(whole.replace("=sha1\n", "=sha256\n"), "SHA-256");
        assertRefused(whole.replace("=sha1\n", "=sha1\n@novelty\n"), "known capability");
        assertRefused(whole.substring(0, whole.length() - 1), "damaged");
        assertRefused(whole + "x", "body is");
    }

    @Test
    @Tag("slow")
    void aBundleIsCheckedAsAPushIs() {
        String tip = git.commit("one");
        String tree = git.run("rev-parse", "HEAD^{tree}");
        git.run("tag", "tree", tree);
        String bundle = bundle("x", "main", "tree");

        assertRefused(bundle.replace("refs/heads/main", "refs/heads/a..b"), "valid ref name");
        assertRefused(bundle.replace("refs/heads/main", "refs/heads/\u00ff"), "UTF-8");
        assertRefused(bundle.replace("refs/tags/tree", "refs/heads/tree"), "must point at a commit");
        assertRefused(bundle.replace("refs/tags/tree", "refs/keep-around/" + tree), "must point at a commit");
        assertRefused(bundle.replace("refs/tags/tree", "refs/heads/main"), "twice");
        assertRefused(bundle.replace(tree + " refs/tags/tree", tip + " refs/heads/main/a"), "cannot exist beside");
        assertRefused(bundle.replace(tip, "1".repeat(40)), "not in the pack");

        String dangerous = git.pipe(("040000 tree " + tree + "\t.git\n").getBytes(ISO_8859_1), "mktree");
        git.run("branch", "dangerous", git.run("commit-tree", "-m", "two", dangerous));
        assertRefused(bundle("x", "dangerous"), ".git");
    }

    @Test
    @Tag("slow")
    void aBackupWhoseStartIsDamagedIsNotTakenForAPlainBundle() {
        Repo repo = Repo.create(node);
        repo.pushCommits("main", 1);
        String backup = new String(Backups.take(repo), ISO_8859_1);

        assertRefused(backup.replaceFirst("v2", "v3"), "HOLDFAST_BACKUP");
        assertRefused(backup.replaceFirst("HOLDFAST_BACKUP", "HOLDFAST_BACKUQ"), "HOLDFAST_BACKUQ");
        assertRefused(backup.replaceFirst("HOLDFAST_BACKUP\n", "HOLDFAST_BACKUP"), "HOLDFAST_BACKUP");
        assertRefused(backup.substring(0, 16), "ends early");
    }

    /** The file {@code x}, with one character for each byte. */
    private String bundle(String... arguments) {
        git.run(Stream.concat(Stream.of("bundle", "create"), Stream.of(arguments))
                .toArray(String[]::new));
        return Unchecked.get(() -> Files.readString(git.directory().resolve("x"), ISO_8859_1));
    }

    private void assertRefused(String file, String why) {
        Api.invalid(Backups.offer(node, file.getBytes(ISO_8859_1), ""), "body").body("detail", containsString(why));
    }
}

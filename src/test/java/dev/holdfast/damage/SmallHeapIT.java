package dev.holdfast.damage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A repository with more objects than a housekeeping run can hold in the node's heap. */
@Tag("slow")
class SmallHeapIT {
    /** At 500 bytes an object, half of a 64 MiB heap holds some 67,000. */
    private static final int OBJECTS = 120_000;

    private static final int MAX_PACKS = 32;

    @Test
    void housekeepingRefusesClearlyAndRemovesNothing() {
        try (Node node = Node.on(Stores.fresh()).start()) {
            Repo repo = Repo.create(node);
            String tip = repo.pushCommits("main", 1).get(0);
            String unreachable = repo.pushCommits("topic", 1).get(0);
            repo.deleteBranch("topic");
            pushManyFiles(repo, "many", OBJECTS);
            PackDirectory packs = PackDirectory.of(repo);
            node.stop();
            List<Path> before = packs.files(".pack");
            node.jvm("-Xmx64m").start();

            Map<String, Object> job = FirstAttempt.ofHousekeeping(repo);

            assertThat(job).containsEntry("reason", "resource_exhausted");
            assertThat((String) job.get("last_error")).containsIgnoringCase("memory");
            assertThat(node.log()).doesNotContain("OutOfMemoryError");
            assertThat(packs.files(".pack")).containsAll(before);
            repo.get("/commits/" + unreachable).statusCode(200);
            repo.get("/replicas").body("state", contains("sound"));
            repo.pin("review", tip).body("results.outcome", contains("written"));
        }
    }

    @Test
    void smallPacksAreMergedEvenIfTheHeapIsTooSmallForAllOfThem() {
        try (Node node = Node.on(Stores.fresh()).jvm("-Xmx64m").start()) {
            Repo repo = Repo.create(node);

            for (int push = 0; push <= MAX_PACKS; push++) {
                pushManyFiles(repo, "many-" + push, push < 10 ? OBJECTS / 15 : 1);
            }

            await().until(() -> PackDirectory.of(repo).files(".pack").size() <= MAX_PACKS);
            Git.cloneOf(repo.url(), node.token(), "--bare", "--single-branch", "--branch", "many-" + MAX_PACKS)
                    .run("fsck");
        }
    }

    /** They are not on the default branch, so no earlier run can have put them into a base pack that this one keeps. */
    private static void pushManyFiles(Repo repo, String branch, int count) {
        StringBuilder stream = new StringBuilder(
                "commit refs/heads/" + branch + "\ncommitter Test <test@example.invalid> 1700000000 +0000\ndata 0\n");
        for (int file = 0; file < count; file++) {
            stream.append(
                    "M 100644 inline %d/%d\ndata <<END\n%s %d\nEND\n".formatted(file / 300, file % 300, branch, file));
        }
        Git git = Git.init(repo.node().token());
        git.pipe(stream.toString().getBytes(UTF_8), "fast-import", "--quiet");
        git.run("-c", "pack.window=0", "push", "--quiet", repo.url(), branch);
    }
}

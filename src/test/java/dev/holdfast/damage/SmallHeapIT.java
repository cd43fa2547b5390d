package dev.holdfast.damage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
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

    @Test
    void housekeepingRefusesClearlyAndRemovesNothing() {
        try (Node node = Node.on(Stores.fresh()).start()) {
            Repo repo = Repo.create(node);
            String tip = repo.pushCommits("main", 1).get(0);
            String unreachable = repo.pushCommits("topic", 1).get(0);
            repo.deleteBranch("topic");
            pushManyFiles(repo);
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

    /** They are not on the default branch, so no earlier run can have put them into a base pack that this one keeps. */
    private static void pushManyFiles(Repo repo) {
        StringBuilder stream = new StringBuilder(
                "commit refs/heads/many\ncommitter Test <test@example.invalid> 1700000000 +0000\ndata 0\n");
        for (int file = 0; file < OBJECTS; file++) {
            stream.append("M 100644 inline %d/%d\ndata <<END\n%d\nEND\n".formatted(file / 300, file % 300, file));
        }
        Git git = Git.init(repo.node().token());
        git.pipe(stream.toString().getBytes(UTF_8), "fast-import", "--quiet");
        git.run("-c", "pack.window=0", "push", "--quiet", repo.url(), "many");
    }
}

package dev.holdfast.feature.keeparound;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Health;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.SmallDisk;
import dev.holdfast.harness.Stores;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A disk that is really full, with no reserve, so that each write meets the kernel's refusal. */
@Tag("slow")
class FullDiskIT {
    @Test
    void itIsNamedAsThatAndNothingIsTakenForDamage() {
        Node node = Node.on(Stores.fresh());
        try (SmallDisk disk = new SmallDisk(node, 16);
                node) {
            Repo repo = Repo.create(node.start());
            List<String> shas = repo.pushCommits("main", 3);
            repo.pin("old", shas.get(0)).statusCode(200);
            // A reftable that was merged away frees its space only when the refs are next read, which must not happen
            // on the full disk.
            repo.pushCommits("topic", 1);
            assertThat(repo.refs()).hasSize(2);
            Git git = Git.init(node.token());
            git.commit("refused");

            Faults.during(disk.filled(), () -> {
                assertThat(git.attempt("push", repo.url(), "main:other").err()).contains("is full");
                assertThat(Health.whyDown(node, "disk_writes")).contains("is full");
                node.management().get("/q/health/ready").statusCode(200);
                repo.release("old");
                Calls.pending(repo.pin("new", shas.get(1)), "resource_exhausted");
            });

            repo.awaitPin(shas.get(1), "kept");
            git.run("push", repo.url(), "main:other");
            assertThat(Health.whyDown(node, "disk_writes")).isEmpty();
            assertThat(repo.refs()).containsOnlyKeys("refs/heads/main", "refs/heads/topic", "refs/heads/other");
            assertThat(node.metric("holdfast_replica_damage_total")).isZero();
        }
    }
}

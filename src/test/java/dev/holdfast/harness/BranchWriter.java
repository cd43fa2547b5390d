package dev.holdfast.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Makes new branches at one commit. Each takes the whole write path, with its lease and its transaction. */
public record BranchWriter(Repo repo, String sha) {
    /** How soon writes must work once a store's address is right. */
    private static final Duration RESUME_WITHIN = Duration.ofSeconds(5);

    public static BranchWriter on(Node node) {
        Repo repo = Repo.create(node);
        return new BranchWriter(repo, repo.pushCommits("main", 1).get(0));
    }

    public Wire.Answer write() {
        Map<String, String> update = new HashMap<>(Map.of("name", "refs/heads/" + UUID.randomUUID(), "new_sha", sha));
        update.put("old_sha", null);
        try (Wire wire = new Wire(repo.node())) {
            return Unchecked.get(
                    () -> wire.call("POST", repo.path("/ref-transactions"), Map.of("updates", List.of(update))));
        }
    }

    /** Makes the change, and expects a write to succeed within five seconds of it. */
    public void resumesAfter(Runnable change) {
        change.run();
        long start = System.nanoTime();
        await().pollInterval(Duration.ofMillis(50)).until(() -> write().status() == 200);
        Duration taken = Duration.ofNanos(System.nanoTime() - start);
        System.out.println("Writes resumed after " + taken.toMillis() + " ms");
        assertThat(taken).isLessThan(RESUME_WITHIN);
    }
}

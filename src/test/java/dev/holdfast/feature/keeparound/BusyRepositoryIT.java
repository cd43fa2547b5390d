package dev.holdfast.feature.keeparound;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Batches that follow each other inherit the lease and the placement. They must still see each change at once. */
class BusyRepositoryIT {
    private static final int CLIENTS = 8;

    private final Node node = Node.shared();
    private final Repo repo = Repo.create(node);
    private final Queue<String> commits = new ConcurrentLinkedQueue<>(repo.pushCommits("main", 10_000));
    private final Queue<Answer> answers = new ConcurrentLinkedQueue<>();

    /** What a request that begins now must be answered. It is empty while a change is being made. */
    private volatile String expected = "written";

    private volatile boolean stopped;

    private record Answer(String expected, String outcome) {}

    @Test
    void pinsFollowAFenceAPauseAndADeletion() throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
        List<Future<Void>> clients = Stream.generate(() -> threads.submit(this::pinWithoutAPause))
                .limit(CLIENTS)
                .toList();
        try {
            double fenced = node.metric("holdfast_write_fenced_total");
            await().until(() -> {
                node.stores().sql("UPDATE repositories SET fence = fence + 1 WHERE id = ?", repo.id());
                return node.metric("holdfast_write_fenced_total") > fenced;
            });
            after(() -> Calls.mode(repo, "paused"), "pending");
            after(() -> Calls.mode(repo, "retry"), "written");
            after(() -> node.api().delete(repo.path("")).statusCode(204), "repository_missing");
        } finally {
            stopped = true;
            threads.shutdown();
        }

        for (Future<Void> client : clients) {
            client.get();
        }
        assertThat(answers).allMatch(answer -> answer.outcome().equals(answer.expected()));
    }

    private void after(Runnable change, String outcome) {
        expected = "";
        change.run();
        int before = answers.size();
        expected = outcome;
        await().until(() -> answers.size() > before + 5 * CLIENTS);
    }

    private Void pinWithoutAPause() throws IOException {
        try (Wire wire = new Wire(node)) {
            for (String sha = commits.poll(); sha != null && !stopped; sha = commits.poll()) {
                String atStart = expected;
                Object body = Map.of("repositories", List.of(Map.of("id", repo.id())), "shas", List.of(sha));
                String outcome = wire.call("POST", "/keep-around", body)
                        .json()
                        .at("/results/0/outcome")
                        .asText();
                if (!atStart.isEmpty() && atStart.equals(expected)) {
                    answers.add(new Answer(atStart, outcome));
                }
            }
            return null;
        }
    }
}

package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.feature.events.WaitingReaders;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The time from the answer to a write on one node until the readers that wait on another node have its event. */
class EventsBench {
    private static final int WRITES = 200;

    private static Cluster cluster;
    private static Node readersNode;
    private static Repo repo;
    private static int renames;

    @BeforeAll
    static void warmUp() throws IOException {
        cluster = Cluster.start(2, Fixtures::tuned);
        readersNode = cluster.node(1);
        repo = Repo.create(cluster.node(0), Map.of("relative_path", "followed.git", "replication_factor", 2));
        delays(1000, 50);
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void oneReader() throws IOException {
        report("a write reaches a waiting reader", delays(1, WRITES));
    }

    @Test
    void oneReaderAmongAThousand() throws IOException {
        try (WaitingReaders others = new WaitingReaders(readersNode, 1000)) {
            others.ask("after=latest&types=job_dead");
            report("the same, while 1,000 others wait for other events", delays(1, WRITES));
        }
    }

    @Test
    void aThousandReaders() throws IOException {
        report("a write reaches the last of 1,000 waiting readers", delays(1000, WRITES / 2));
    }

    private static List<Double> delays(int readerCount, int writes) throws IOException {
        List<Double> millis = new ArrayList<>();
        try (WaitingReaders readers = new WaitingReaders(readersNode, readerCount);
                Wire writer = new Wire(repo.node())) {
            while (millis.size() < writes) {
                readers.ask("after=latest");
                String path = "renamed-" + renames++ + ".git";
                writer.call("PATCH", repo.path(""), Map.of("relative_path", path))
                        .expect(200);
                List<Wire.Answer> answers = new ArrayList<>();
                millis.add(1000 * Clock.seconds(() -> answers.addAll(readers.answers())));
                assertThat(answers).allMatch(answer -> answer.text().contains(path));
            }
        }
        return millis;
    }

    private static void report(String work, List<Double> millis) {
        Figures.value(work + ": median", "ms", Figures.median(millis));
        Figures.value(work + ": slowest", "ms", Collections.max(millis));
    }
}

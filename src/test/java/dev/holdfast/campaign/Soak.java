package dev.holdfast.campaign;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * {@code bin/benchmark Soak} keeps three nodes under the campaign's mix, with no faults and with retention of seconds, and
 * checks that what they hold in the last third of the run is no more than in the middle third.
 */
class Soak {
    private static final int MINUTES = Integer.getInteger("minutes", 20);
    private static final int SAMPLES = 30;
    private static final List<String> TABLES =
            List.of("repositories", "tombstones", "pins", "ref_log", "generations", "events", "jobs");

    private final History history = new History();
    private final Map<String, List<Long>> series = new LinkedHashMap<>();

    @Test
    void nothingGrows() {
        ScheduledExecutorService clients = Executors.newScheduledThreadPool(3);
        try (Cluster cluster = Cluster.start(
                3,
                node -> node.jvm("-Xms192m", "-Xmx192m", "-XX:+AlwaysPreTouch")
                        .env(Map.of(
                                "HOLDFAST_GRACE", "10s", "HOLDFAST_HISTORY", "30s", "HOLDFAST_REMOVE_AFTER", "10s")))) {
            for (int i = 0; i < 3; i++) {
                Recorder recorder = new Recorder(cluster.nodes(), Duration.ofSeconds(30), new Random(i), history);
                Client client = new Client(
                        "client-" + i, recorder, Repo.create(cluster.node(0)).id(), 10);
                await().until(client::furnish);
                var unused = clients.scheduleAtFixedRate(client::step, 0, 100, TimeUnit.MILLISECONDS);
            }
            for (int sample = 0; sample < SAMPLES; sample++) {
                Nemesis.hold(Duration.ofMinutes(MINUTES).dividedBy(SAMPLES));
                // Finished jobs stay for a day, whatever the settings.
                cluster.stores()
                        .sql(
                                "UPDATE jobs SET run_at = run_at - interval '1 day' WHERE state = 'done' AND run_at < now() - interval '30 seconds'");
                sample(cluster);
            }
        } finally {
            clients.shutdownNow();
        }

        System.out.printf(
                "%,d operations in %d minutes%n",
                history.calls().stream().map(Call::start).distinct().count(), MINUTES);
        series.forEach(
                (name, values) -> System.out.printf("| %s | %,d | %,d |%n", name, peak(values, 1), peak(values, 2)));
        assertThat(history.calls()).noneMatch(call -> call.result() == Call.Result.BROKEN);
        series.forEach((name, values) -> assertThat(peak(values, 2))
                .as("%s %s", name, values)
                .isLessThanOrEqualTo(allowance(name, peak(values, 1))));
    }

    /** Rows and files go in bursts, when housekeeping happens to be asked for. */
    private static long allowance(String name, long middle) {
        return name.startsWith("rows") || name.startsWith("files") ? middle * 3 / 2 + 50 : middle * 11 / 10 + 20;
    }

    private static long peak(List<Long> values, int third) {
        return Collections.max(values.subList(third * SAMPLES / 3, (third + 1) * SAMPLES / 3));
    }

    private void sample(Cluster cluster) {
        note("resident MiB", cluster, node -> (long) node.residentMebibytes());
        note("live heap MiB", cluster, Soak::liveHeapMebibytes);
        note("open files and sockets", cluster, node -> (long) node.openFiles());
        note("threads", cluster, node -> (long) node.metric("jvm_threads_live_threads"));
        note("files on disk", cluster, node -> files(node.dataDir().toFile()));
        note(
                "PostgreSQL connections",
                cluster.stores()
                        .value(Long.class, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"));
        TABLES.forEach(
                table -> note("rows of " + table, cluster.stores().value(Long.class, "SELECT count(*) FROM " + table)));
    }

    private void note(String name, Cluster cluster, Function<Node, Long> measure) {
        note(name, cluster.nodes().stream().mapToLong(measure::apply).sum());
    }

    private void note(String name, long value) {
        series.computeIfAbsent(name, unused -> new ArrayList<>()).add(value);
    }

    private static long liveHeapMebibytes(Node node) {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        Unchecked.run(
                () -> new ProcessBuilder(jcmd, Long.toString(node.process().pid()), "GC.run")
                        .start()
                        .waitFor());
        return (long) node.metric("jvm_gc_live_data_size_bytes") >> 20;
    }

    private static long files(File file) {
        File[] entries = file.listFiles();
        return entries == null ? 1 : Stream.of(entries).mapToLong(Soak::files).sum();
    }
}

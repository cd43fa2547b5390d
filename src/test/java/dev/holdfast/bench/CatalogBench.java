package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Creations, lookups, renames and lists, in a small catalog and a large one. */
class CatalogBench {
    private static final Pattern TPS = Pattern.compile("tps = ([\\d.]+)");

    private record Times(double lookup, double rename, double page) {}

    @Test
    void lookups() {
        try (Node node = Fixtures.node()) {
            fill(node, 1000, "local");
            lookups(node, 32, 300_000, 1000);
            String database = Stores.fresh().databaseUrl();
            Shell.run(Path.of("."), "pgbench -iq \"$1\"", database);
            Figures.ratio(
                    "lookups by name, 32 clients",
                    "/s",
                    Turns.take(5, turn -> lookups(node, 32, 60_000, 1000).perSecond(), turn -> pgbench(database)));
            Load.run(node, 32, 32, CatalogBench::assertRenamesAreSeenAtOnce);
        }
    }

    @Test
    void creations() {
        try (Node node = Fixtures.node()) {
            var unused = creations(node, "warm-up", 10_000);
            Figures.ratio(
                    "creating repositories, 16 clients",
                    "/s",
                    Turns.take(5, turn -> creations(node, "turn-" + turn, 1600), turn -> PlainGit.inits(16, 1600)));
            assertThat(node.stores().sql("SELECT id FROM repositories ORDER BY random() LIMIT 100"))
                    .allSatisfy(row -> assertThat(new Repo(node, (Long) row.get("id")).directory())
                            .isNotEmptyDirectory());
        }
    }

    /** Each catalog has a node of its own, and the two have done the same work. */
    @Test
    void growth() {
        try (Node large = Fixtures.node();
                Node small = Fixtures.node()) {
            fill(large, 1_000_000, "local");
            fill(small, 1000, "local");
            lookups(large, 32, 100_000, 1_000_000);
            lookups(small, 32, 100_000, 1000);
            IntFunction<Turns<Times>> measure =
                    turns -> Turns.take(turns, turn -> times(large, 1_000_000), turn -> times(small, 1000));
            var unused = measure.apply(12);
            Turns<Times> times = measure.apply(15);
            Figures.ratio("a lookup among 1,000,000 repositories, against 1,000", "ms", times.map(Times::lookup));
            Figures.ratio("a rename, likewise", "ms", times.map(Times::rename));
            Figures.ratio("a page of the list, likewise", "ms", times.map(Times::page));
        }
    }

    @Test
    void renamingALargeRepository() {
        try (Node node = Fixtures.node()) {
            Repo empty = Repo.create(node);
            Repo large = Repo.create(node);
            Shell.run(Leftovers.directory("large"), """
                    git init -q -b main .
                    for i in $(seq 16); do head -c 64M /dev/urandom > $i; done
                    git -c core.compression=0 add . && git -c user.name=Test -c user.email=test@example.invalid commit -qm large
                    git -c core.compression=0 -c core.bigFileThreshold=1m push -q "$1" main""", large.url());
            large.prune(0);
            long[][] nanos = new long[2][6000];
            Load.run(node, 1, 2 * nanos[0].length, (wire, i) -> {
                long start = System.nanoTime();
                wire.call("PATCH", (i % 2 == 0 ? empty : large).path(""), Map.of("relative_path", "renamed/" + i))
                        .expect(200);
                nanos[i % 2][i / 2] = System.nanoTime() - start;
            });
            large.get("").body("relative_path", equalTo("renamed/" + (2 * nanos[0].length - 1)));
            Stream.of(nanos).forEach(Arrays::sort);
            Figures.ratio(
                    "renaming a 1 GiB repository, against an empty one",
                    "ms",
                    nanos[1][3000] / 1e6,
                    nanos[0][3000] / 1e6);
        }
    }

    /** Takes the first pass that ends after the catalog is filled. */
    @Test
    void anIdleReconcilerPass() {
        try (Cluster cluster = Cluster.start(3, Fixtures::tuned)) {
            fill(cluster.node(0), 100_000, "a", "b", "c");
            Node leader = cluster.node(0);
            Supplier<List<Double>> passes = () -> Stream.of("count", "sum")
                    .map(part -> leader.metric("holdfast_reconciler_pass_seconds_" + part))
                    .toList();
            Function<List<Double>, List<Double>> next =
                    last -> await().atMost(Duration.ofMinutes(2)).until(passes::get, now -> now.get(0) > last.get(0));
            List<Double> before = passes.get();
            List<Double> after = next.apply(before);
            Figures.value(
                    "an idle reconciler pass over 100,000 repositories, three replicas each",
                    "s",
                    (after.get(1) - before.get(1)) / (after.get(0) - before.get(0)));
        }
    }

    /** Rows only: none of these calls touches a replica. */
    private static void fill(Node node, int count, String... nodes) {
        node.stores().sql("""
                INSERT INTO repositories (id, virtual_storage, relative_path, replica_path, origin, nonce, default_branch, default_branch_chosen, replication_factor)
                SELECT n, 'default', 'group/' || n, 'none/' || n, 0, 0, 'main', true, %3$d FROM generate_series(1, %1$d) n;
                INSERT INTO replicas (repository_id, node, rank, generation, voting, verified_at)
                SELECT n, node, 1, 0, true, now() FROM generate_series(1, %1$d) n, unnest('{%2$s}'::text[]) node""".formatted(count, String.join(",", nodes), nodes.length));
        node.stores().sql("VACUUM ANALYZE");
        node.stores().sql("CHECKPOINT");
    }

    private static double creations(Node node, String group, int count) {
        return Load.run(
                        node,
                        16,
                        count,
                        (wire, i) -> wire.call("POST", "/repositories", Map.of("relative_path", group + "/" + i))
                                .expect(201))
                .perSecond();
    }

    private static Load lookups(Node node, int clients, int count, int among) {
        return Load.run(node, clients, count, (wire, i) -> {
            int id = any(among);
            assertFound(wire, "group/" + id, id);
        });
    }

    /** Without parsing, which would take the cores from the server. */
    private static void assertFound(Wire wire, String name, long id) throws IOException {
        String answer = wire.call("GET", "/repositories/lookup?relative_path=" + name, null)
                .expect(200)
                .text();
        if (!answer.contains("\"id\":" + id + ",")) {
            throw new AssertionError(name + " is not " + answer);
        }
    }

    /** Each client renames a repository of its own, again and again. */
    private static void assertRenamesAreSeenAtOnce(Wire wire, int client) throws IOException {
        int id = client + 1;
        String name = "group/" + id;
        for (int round = 0; round < 200; round++) {
            assertFound(wire, name, id);
            wire.call("PATCH", "/repositories/" + id, Map.of("relative_path", "moved/" + id + "/" + round))
                    .expect(200);
            wire.call("GET", "/repositories/lookup?relative_path=" + name, null).expect(404);
            name = "moved/" + id + "/" + round;
        }
    }

    private static Times times(Node node, int among) {
        int[] ids = new int[400];
        Load renames = Load.run(node, 1, 2 * ids.length, (wire, i) -> {
            int id = i % 2 == 0 ? any(among) : ids[i / 2];
            ids[i / 2] = id;
            wire.call(
                            "PATCH",
                            "/repositories/" + id,
                            Map.of("relative_path", "group/" + id + (i % 2 == 0 ? "-renamed" : "")))
                    .expect(200);
        });
        Load pages = Load.run(
                node,
                1,
                400,
                (wire, i) -> wire.call("GET", "/repositories?prefix=group/" + any(9), null)
                        .expect(200));
        return new Times(lookups(node, 1, 2000, among).millis(0.5), renames.millis(0.5), pages.millis(0.5));
    }

    private static int any(int among) {
        return 1 + ThreadLocalRandom.current().nextInt(among);
    }

    private static double pgbench(String database) {
        Matcher tps = TPS.matcher(Shell.run(Path.of("."), "pgbench -S -M prepared -c 32 -j 2 -T 3 \"$1\"", database)
                .output());
        assertThat(tps.find()).isTrue();
        return Double.parseDouble(tps.group(1));
    }
}

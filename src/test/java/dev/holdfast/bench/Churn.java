package dev.holdfast.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.feature.authoring.Author;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Unchecked;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;

/**
 * One node on which short-lived repositories are created, committed to and deleted, as an agent platform does. Half of them are deleted, a
 * quarter are purged, and a quarter are forks that expire.
 */
final class Churn implements AutoCloseable {
    private static final String HEAP = "live heap, KiB";
    private static final String OPEN = "open files and sockets";
    private static final String OPEN_ON_DISK = "open files of repositories";
    private static final String BYTES = "bytes on disk";

    /**
     * Pools of connections grow and shrink, and the disk's record of the last IDs gains digits. On the heap, the cache of objects' types
     * fills up to its limit of about 5 MiB, which takes some 35,000 repositories. The parent's few files are opened as needed. The node keeps
     * a sample of its activity for every 5 s of the last ten minutes.
     */
    private static final Map<String, Long> ALLOWANCES =
            Map.of(OPEN, 20L, OPEN_ON_DISK, 4L, HEAP, 8192L, BYTES, 32L, "rows of node_samples", 121L);

    private static final int CLIENTS = 8;
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Node node = Node.on(Stores.fresh())
            // The collector would leave up to a twentieth of the heap as dead space, which a histogram counts as int
            // arrays.
            .jvm("-XX:MarkSweepDeadRatio=0")
            .env(Map.of(
                    "HOLDFAST_REMOVE_AFTER",
                    "1s",
                    "HOLDFAST_GRACE",
                    "1s",
                    "HOLDFAST_HISTORY",
                    "1s",
                    "HOLDFAST_STOP_DELAY",
                    "0s"))
            .start();
    private final Repo parent = Repo.create(node);
    private final boolean idempotent;

    /** With {@code idempotent}, commits are sent with keys, whose receipts take up to half a minute to go. */
    Churn(boolean idempotent) {
        this.idempotent = idempotent;
        parent.pushCommits("main", 3);
        parent.prune(0);
    }

    /** Takes so many repositories through their lives, waits until all of them are gone, and measures what the node holds. */
    Map<String, Long> run(int repositories) {
        Load.run(node, CLIENTS, repositories, this::live);
        await().atMost(Duration.ofMinutes(2).plusMillis(10L * repositories))
                .pollInterval(Duration.ofMillis(250))
                .untilAsserted(this::assertAllGone);
        return measure();
    }

    /** Prints both measurements, and fails if anything has grown. */
    static void compare(Map<String, Long> before, Map<String, Long> after) {
        System.out.println("| | after the warm-up | at the end |\n|---|---|---|");
        after.forEach((name, value) -> System.out.printf("| %s | %,d | %,d |%n", name, before.get(name), value));
        assertThat(after)
                .allSatisfy((name, value) -> assertThat(value)
                        .as(name)
                        .isLessThanOrEqualTo(before.get(name) + ALLOWANCES.getOrDefault(name, 0L)));
    }

    @Override
    public void close() {
        node.close();
    }

    private void live(Wire wire, int index) throws IOException {
        String name = "agents/" + UUID.randomUUID() + ".git";
        if (index % 4 == 0) {
            Map<String, ?> fork = Map.of(
                    "relative_path",
                    name,
                    "expires_at",
                    Instant.now().plusSeconds(3).toString());
            String path = created(wire.call("POST", parent.path("/forks"), fork));
            // On a busy machine the fork may expire first.
            assertThat(commit(wire, path).status()).isIn(201, 404);
            return;
        }
        String path = created(wire.call("POST", "/repositories", Map.of("relative_path", name)));
        commit(wire, path).expect(201);
        commit(wire, path).expect(201);
        boolean purge = index % 4 == 1;
        wire.call("DELETE", path + "?purge=" + purge, null).expect(purge ? 202 : 204);
    }

    private static String created(Wire.Answer answer) {
        return "/repositories/" + answer.expect(201).json().get("id").asLong();
    }

    private Wire.Answer commit(Wire wire, String path) throws IOException {
        String unique = UUID.randomUUID().toString();
        byte[] request = JSON.writeValueAsBytes(Author.request(Author.put(unique, unique)));
        String key = idempotent ? "Idempotency-Key: " + unique + "\r\n" : "";
        return wire.send("POST", "/api/v1" + path + "/commits", "Content-Type: application/json\r\n" + key, request);
    }

    /** Finished jobs and receipts stay for a day whatever the settings, so they are backdated. */
    private void assertAllGone() {
        node.stores().sql("""
                UPDATE jobs SET run_at = now() - interval '2 days' WHERE state = 'done' AND run_at > now() - interval '1 day';
                UPDATE receipts SET created_at = now() - interval '2 days' WHERE created_at > now() - interval '1 day'""");
        assertThat(rows("repositories")).isOne();
        for (String table : List.of("deleted_repositories", "jobs", "events", "receipts")) {
            assertThat(rows(table)).as(table).isZero();
        }
    }

    private Map<String, Long> measure() {
        Map<String, Long> figures = new LinkedHashMap<>();
        if (!Node.isNative()) {
            figures.put(HEAP, liveHeapBytes() >> 10);
        }
        figures.put(OPEN, (long) node.openFiles());
        figures.put(OPEN_ON_DISK, Unchecked.get(this::openOnDisk));
        figures.put("Redis keys", node.stores().redis(Jedis::dbSize));
        try (Stream<Path> walk = Files.walk(node.dataDir().resolve("repositories"))) {
            List<Path> entries = walk.toList();
            figures.put("files and directories on disk", (long) entries.size());
            figures.put(
                    BYTES,
                    entries.stream()
                            .filter(Files::isRegularFile)
                            .mapToLong(file -> file.toFile().length())
                            .sum());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        node.stores().sql("SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1").stream()
                .map(row -> (String) row.get("tablename"))
                .forEach(table -> figures.put("rows of " + table, rows(table)));
        return figures;
    }

    /** A file that was deleted while it was open counts too. */
    private long openOnDisk() throws IOException {
        Path root = node.dataDir().resolve("repositories");
        long count = 0;
        for (Path descriptor :
                DurableFiles.list(Path.of("/proc/" + node.process().pid() + "/fd"))) {
            try {
                count += Files.readSymbolicLink(descriptor).startsWith(root) ? 1 : 0;
            } catch (NoSuchFileException closedMeanwhile) {
                // It is not open any more.
            }
        }
        return count;
    }

    private long rows(String table) {
        return node.stores().value(Long.class, "SELECT count(*) FROM " + table);
    }

    /** The histogram follows a full collection, and ends with its total. It is kept, to show what has grown. */
    private long liveHeapBytes() {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        ProcessBuilder command =
                new ProcessBuilder(jcmd, Long.toString(node.process().pid()), "GC.class_histogram");
        byte[] histogram = Unchecked.get(() -> command.start().getInputStream().readAllBytes());
        Unchecked.run(() -> Files.write(Path.of("target", "heap-" + System.currentTimeMillis() + ".txt"), histogram));
        String text = new String(histogram, UTF_8).strip();
        return Long.parseLong(text.substring(text.lastIndexOf(' ') + 1));
    }
}

package dev.holdfast.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.OnDisk;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What the benchmarks start from. */
final class Fixtures {
    private Fixtures() {}

    /** Undoes the harness's options. */
    static Node tuned(Node node) {
        return node.jvm(
                        "-XX:TieredStopAtLevel=4",
                        "-XX:-UseSerialGC",
                        "-Xmx2g",
                        "-Xms1g",
                        "-Dquarkus.vertx.event-loops-pool-size=${holdfast.event-loops}")
                .jvm(System.getProperty("holdfast.jvm", "-Dbenchmark=true").split(" "));
    }

    static Node node() {
        return tuned(Node.on(Stores.fresh())).start();
    }

    static String pinBody(long repositoryId, List<String> shas) {
        return "{\"repositories\":[{\"id\":" + repositoryId + "}],\"shas\":[\"" + String.join("\",\"", shas)
                + "\"],\"source\":\"bench\"}";
    }

    static void pin(Wire wire, long repositoryId, List<String> shas) throws IOException {
        String answer = wire.call("POST", "/keep-around", pinBody(repositoryId, shas))
                .expect(200)
                .text();
        if (answer.contains("already_kept") || answer.contains("missing")) {
            throw new AssertionError("Not written: " + answer);
        }
    }

    /** These pins and no others are in PostgreSQL, and have their refs on this node's disk. */
    static void assertPinned(Repo repo, List<String> shas) {
        assertThat(repo.node()
                        .stores()
                        .value(
                                Long.class,
                                "SELECT count(*) FROM pins WHERE repository_id = ? AND state = 'kept'",
                                repo.id()))
                .isEqualTo(shas.size());
        repo.get("/commits/" + shas.get(0)).statusCode(200);
        Map<String, String> refs = OnDisk.refs(repo.directory());
        assertThat(shas).allMatch(sha -> sha.equals(refs.get("refs/keep-around/" + sha)));
    }

    /**
     * A seeded history on {@code main} that is shaped like a project's: 2,000 text files in 200 directories, of which each
     * commit edits a line in two. It has about 8 objects for each commit, and is packed with deltas.
     */
    static Git project(int commits) {
        Random random = new Random(1);
        Supplier<String> line = () -> "    total += compute(" + random.nextInt(1000) + ", \""
                + Long.toHexString(random.nextLong()) + "\");\n";
        List<String[]> files = Stream.generate(
                        () -> Stream.generate(line).limit(40).toArray(String[]::new))
                .limit(2000)
                .toList();
        StringBuilder stream = new StringBuilder();
        for (int commit = 0; commit < commits; commit++) {
            stream.append(
                    "commit refs/heads/main\ncommitter Test <test@example.invalid> %d +0000\ndata <<END\nChange %d\nEND\n"
                            .formatted(1_600_000_000 + 600L * commit, commit));
            for (int file : commit == 0
                    ? IntStream.range(0, files.size()).toArray()
                    : random.ints(2, 0, files.size()).toArray()) {
                files.get(file)[random.nextInt(40)] = line.get();
                String text = String.join("", files.get(file));
                stream.append("M 644 inline module%d/package%d/File%d.java\ndata %d\n%s\n"
                        .formatted(file % 20, file % 200, file, text.length(), text));
            }
        }
        Git git = Git.init(Node.ADMIN_TOKEN, "--bare");
        git.pipe(stream.toString().getBytes(UTF_8), "fast-import", "--quiet");
        git.run("repack", "-adfq", "--no-write-bitmap-index");
        return git;
    }
}

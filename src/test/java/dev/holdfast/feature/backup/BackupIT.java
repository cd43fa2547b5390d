package dev.holdfast.feature.backup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class BackupIT {
    private final Node node = Node.shared();

    @Test
    void aRestoreHasTheRefsTheDefaultBranchAndEveryPinWithItsOwners() {
        Repo repo = Repo.create(node);
        Git git = Git.init(node.token());
        byte[] large = new byte[5 << 20];
        new Random(1).nextBytes(large);
        git.commit("past the limit for JSON", "large.bin", large);
        git.run("tag", "-a", "-m", "one", "v1");
        git.run("push", "--quiet", repo.url(), "main:trunk", "v1");
        repo.pushCommits("main", 1);
        List<String> gone = repo.pushCommits("gone", 3);
        repo.pin("équipe/1", gone.get(0)).statusCode(200);
        node.api()
                .post(
                        "/keep-around",
                        Map.of(
                                "repositories",
                                List.of(Map.of("id", repo.id())),
                                "shas",
                                List.of(gone.get(0)),
                                "owner",
                                "ci run",
                                "source",
                                "pipeline",
                                "expires_at",
                                "2999-01-01T00:00:00Z"))
                .statusCode(200);
        repo.patch(Map.of("keep_around_mode", "paused")).statusCode(200);
        repo.pin("waiting", gone.get(1)).statusCode(202);
        Repo fork = Repo.create(node);
        String inFork = fork.pushCommits("main", 1).get(0);
        node.api()
                .post(
                        "/keep-around",
                        Map.of(
                                "repositories",
                                List.of(Map.of("id", repo.id())),
                                "shas",
                                List.of(inFork),
                                "from_repository_id",
                                fork.id()))
                .statusCode(202);
        repo.deleteBranch("gone");

        Repo restored = Backups.restore(node, Backups.take(repo));

        assertThat(restored.id()).isNotEqualTo(repo.id());
        assertThat(restored.refs()).isEqualTo(repo.refs());
        restored.get("").body("default_branch", equalTo("trunk"));
        Stream.of(gone.get(1), inFork).forEach(sha -> restored.awaitPin(sha, "kept"));
        assertThat(restored.get("/pins").extract().<List<Object>>path("owners"))
                .hasSize(3)
                .isEqualTo(repo.get("/pins").extract().path("owners"));
        restored.get("/commits/" + gone.get(2)).statusCode(404);
        restored.pushCommits("more", 1);
        restored.prune(0);
        assertThat(restored.canFetch(gone.get(1))).isTrue();
    }

    @Test
    void stockGitClonesABackup() throws IOException {
        Repo repo = Repo.create(node);
        String tip = repo.pushCommits("trunk", 2).get(1);
        String kept = repo.pushCommits("gone", 1).get(0);
        repo.pin("review/7", kept).statusCode(200);
        repo.deleteBranch("gone");
        String file = Files.write(Git.empty("").directory().resolve("app.bundle"), Backups.take(repo))
                .toString();

        Git mirror = Git.cloneOf(file, "", "--mirror");

        assertThat(mirror.run("for-each-ref", "--format=%(objectname) %(refname)")
                        .lines())
                .containsExactly(tip + " refs/heads/trunk", kept + " refs/keep-around/" + kept);
        mirror.run("fsck", "--full");
        mirror.run("bundle", "verify", file);
        mirror.run("fetch", "--quiet", file, "HOLDFAST_BACKUP");
        assertThat(mirror.run("show", "FETCH_HEAD"))
                .startsWith("holdfast-backup\t1\n")
                .contains(kept + "\tkept\treview/7\ttest\tnever");
        assertThat(Git.cloneOf(file, "").run("branch", "--show-current")).isEqualTo("trunk");
    }

    @Test
    void anEmptyRepositoryComesBackEmptyWithItsDefaultBranchStillToBeChosen() {
        Repo restored = Backups.restore(node, Backups.take(Repo.create(node)));

        assertThat(restored.refs()).isEmpty();
        restored.pushCommits("trunk", 1);
        restored.get("").body("default_branch", equalTo("trunk"));
    }

    @Test
    @Tag("slow")
    void morePinsThanAPageOrAChunkHoldsAllComeBack() {
        Repo repo = Repo.create(node);
        String[] shas = repo.pushCommits("main", 3500).toArray(String[]::new);
        Stream.of("a", "b", "c").forEach(owner -> repo.pin(owner, shas));

        Repo restored = Backups.restore(node, Backups.take(repo));

        assertThat(node.stores()
                        .value(Long.class, "SELECT count(*) FROM pin_owners WHERE repository_id = ?", restored.id()))
                .isEqualTo(10_500);
    }

    @Test
    void aBackupThatIsTakenDuringWritesShowsOneMoment() {
        Repo repo = Repo.create(node);
        Git git = Git.init(node.token());
        List<String> shas = git.commits("main", 15);
        CompletableFuture<Void> writer = CompletableFuture.runAsync(
                () -> shas.forEach(sha -> git.run(
                        "push",
                        "--quiet",
                        "--atomic",
                        repo.url(),
                        sha + ":refs/heads/main",
                        sha + ":refs/keep-around/" + sha)),
                task -> new Thread(task).start());
        List<byte[]> files = new ArrayList<>();
        do {
            files.add(Backups.take(repo));
        } while (!writer.isDone());
        writer.join();

        for (byte[] file : files) {
            List<String> listing = new String(file, UTF_8)
                    .lines()
                    .takeWhile(line -> !line.isEmpty())
                    .toList();
            int commits = listing.stream()
                    .filter(line -> line.endsWith(" refs/heads/main"))
                    .mapToInt(line -> shas.indexOf(line.substring(0, 40)) + 1)
                    .sum();
            assertThat(listing)
                    .filteredOn(line -> line.contains("refs/keep-around/"))
                    .hasSize(commits);
        }
        Backups.restore(node, files.get(files.size() / 2));
    }

    @Test
    @Tag("slow")
    void anyChangeToAFileIsRefusedAndLeavesNothingBehind() throws IOException {
        Repo repo = Repo.create(node);
        repo.pin("review", repo.pushCommits("main", 3).get(0)).statusCode(200);
        byte[] file = Backups.take(repo);
        List<Object> before = traces();
        Random random = new Random(20_260_101);

        for (int round = 0; round < 100; round++) {
            Api.invalid(Backups.offer(node, mutate(file, round % 4, random), ""), "body");
        }
        Api.invalid(Backups.offer(node, new byte[0], ""), "body");
        Api.invalid(Backups.offer(node, Arrays.copyOf(file, file.length + 1), ""), "body");

        assertThat(traces()).isEqualTo(before);
        assertThat(Backups.restore(node, file).refs()).isEqualTo(repo.refs());
    }

    @Test
    void aNameThatIsTakenAndAnUnknownRepositoryAreRefused() {
        Repo repo = Repo.create(node);
        String taken = repo.get("").extract().path("relative_path");

        Api.problem(
                node.api()
                        .request()
                        .body(Backups.take(repo))
                        .queryParam("relative_path", taken)
                        .post("/repositories/restore")
                        .then(),
                409,
                "already_exists");
        Api.invalid(node.api().post("/repositories/restore"), "relative_path");
        Api.problem(new Repo(node, 999_999_999).get("/backup"), 404, "repository_not_found");
    }

    @Test
    void bothRoutesAreInTheOpenApiDocumentAsFiles() {
        new Api(node.url(), null)
                .get("/q/openapi?format=json")
                .body(
                        "paths.'/api/v1/repositories/{id}/backup'.get.responses.'200'.content.'application/octet-stream'.schema.format",
                        equalTo("binary"))
                .body(
                        "paths.'/api/v1/repositories/restore'.post.requestBody.content.'application/octet-stream'.schema.format",
                        equalTo("binary"));
    }

    @Test
    @Tag("slow")
    void aCopyOfAStoppedNodesDataDirectoryIsTheWholeInstallation() throws IOException, InterruptedException {
        assumeFalse(Node.isNative(), "The binary has no embedded stores");
        try (Node original = Node.standalone().withUnpackedPostgres().start();
                Node copy = Node.standalone()) {
            Repo repo = Repo.create(original);
            String kept = repo.pushCommits("main", 2).get(0);
            repo.pin("review", kept).statusCode(200);
            Map<String, String> refs = repo.refs();
            original.stop();

            assertThat(new ProcessBuilder(
                                    "cp",
                                    "-a",
                                    original.dataDir() + "/.",
                                    copy.dataDir().toString())
                            .start()
                            .waitFor())
                    .isZero();
            Repo restored = repo.via(copy.start());

            assertThat(restored.refs()).isEqualTo(refs);
            restored.get("/pins/" + kept).body("owners.owner", contains("review"));
            restored.pushCommits("more", 1);
        }
    }

    private static byte[] mutate(byte[] file, int kind, Random random) {
        int at = random.nextInt(file.length);
        ByteArrayOutputStream changed = new ByteArrayOutputStream();
        changed.write(file, 0, at);
        switch (kind) {
            case 0 -> {
                return changed.toByteArray();
            }
            case 1 -> changed.write(file[at] ^ (1 << random.nextInt(8)));
            case 2 -> changed.writeBytes(new byte[] {(byte) random.nextInt(), file[at]});
            default -> {}
        }
        changed.write(file, at + 1, file.length - at - 1);
        return changed.toByteArray();
    }

    /** What a restore could leave: rows, replicas, and work in progress. */
    private List<Object> traces() throws IOException {
        Path root = node.dataDir().resolve("repositories");
        try (Stream<Path> replicas = Files.walk(root.resolve("@holdfast"), 3);
                Stream<Path> scratch = Files.list(root.resolve(".holdfast/tmp"))) {
            return List.of(
                    replicas.sorted().toList(),
                    scratch.toList(),
                    node.stores().value(Long.class, "SELECT count(*) FROM repositories"));
        }
    }
}

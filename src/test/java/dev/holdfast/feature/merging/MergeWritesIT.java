package dev.holdfast.feature.merging;

import static dev.holdfast.feature.merging.MergeRig.refused;
import static dev.holdfast.feature.merging.MergeRig.request;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A merge as a write: from forks, under tokens, with pins and keys, and beside other writers and housekeeping. */
class MergeWritesIT {
    private final MergeRig rig = new MergeRig();

    @AfterEach
    void close() {
        rig.close();
    }

    private void diverge() {
        rig.commit("base", "", "a", "1\n2\n3\n4\n5\n")
                .commit("main", "base", "a", "one\n2\n3\n4\n5\n")
                .commit("topic", "base", "a", "1\n2\n3\n4\nfive\n");
    }

    @Test
    void aPreviewChangesNoFileEvenFromAForkAndTheMergeOutlivesTheFork() throws IOException {
        Repo fork = rig.newRepository();
        diverge();
        rig.commit("clash", "base", "a", "uno\n2\n3\n4\n5\n").commit("local", "base", "b", "b\n");
        rig.push("main", "local").pushTo(fork, "topic", "clash");
        Path replica = rig.repo().directory();
        rig.tip("main");
        Map<Path, String> before = files(replica);
        Object[] fromFork = {"source_repository_id", fork.id(), "dry_run", true};
        Map<String, String> theirs =
                Map.of("action", "put", "path", "a", "blob_sha", rig.git().run("rev-parse", "clash:a"));

        rig.merge("merge", "local", "main", "dry_run", true).expect(200);
        JsonNode preview =
                rig.merge("merge", "topic", "main", fromFork).expect(200).json();
        rig.merge("rebase", "topic", "main", fromFork).expect(200);
        refused(rig.merge("merge", "clash", "main", fromFork), 409, "merge_conflict");
        rig.merge(
                        "merge",
                        "clash",
                        "main",
                        "source_repository_id",
                        fork.id(),
                        "dry_run",
                        true,
                        "resolutions",
                        List.of(theirs))
                .expect(200);

        assertThat(files(replica)).isEqualTo(before);
        assertThat(Node.shared().dataDir().resolve("repositories/.holdfast/tmp"))
                .isEmptyDirectory();
        rig.call("GET", rig.repo().path("/commits/" + rig.sha("topic")), null).expect(404);
        assertThat(preview.get("tree").asText())
                .isEqualTo(rig.git().run("merge-tree", "--write-tree", "main", "topic"));

        String merged = rig.merged("merge", "topic", "main", "source_repository_id", fork.id());
        rig.call("DELETE", fork.path(""), null).expect(204);

        assertThat(rig.lines(merged)).containsExactly("a:one", "a:2", "a:3", "a:4", "a:five");
    }

    @Test
    void aForkThatHasFallenBehindSendsOnlyWhatIsNew() throws IOException {
        Repo fork = rig.newRepository();
        String large =
                Stream.generate(() -> UUID.randomUUID() + "\n").limit(5000).collect(Collectors.joining());
        rig.commit("base", "", "large", large)
                .commit("main", "base", "a", "a\n")
                .commit("topic", "base", "b", "b\n");
        rig.push("main").pushTo(fork, "topic");

        rig.merged("merge", "topic", "main", "source_repository_id", fork.id());

        try (Stream<Path> packs = Files.list(rig.repo().directory().resolve("objects/pack"))) {
            assertThat(packs.filter(file -> file.toFile().length() > 50_000)).hasSize(1);
        }
    }

    @Test
    void aPreviewNeedsReadAMergePushAndAPinWriteAndAnUnseenForkDoesNotExist() {
        Repo fork = rig.newRepository();
        diverge();
        rig.push();
        String merges = rig.repo().path("/merges");
        Api reader = token("read");
        Api pusher = token("push");
        Map<String, String> pin = Map.of("owner", "review/1");

        reader.post(merges, request("merge", "topic", "main", "dry_run", true, "pin", pin))
                .statusCode(200);
        problem(reader.post(merges, request("merge", "topic", "main")), 403, "forbidden");
        problem(pusher.post(merges, request("merge", "topic", "main", "pin", pin)), 403, "forbidden");
        for (boolean dryRun : List.of(true, false)) {
            problem(
                    pusher.post(
                            merges,
                            request("merge", "topic", "main", "source_repository_id", fork.id(), "dry_run", dryRun)),
                    404,
                    "repository_not_found");
        }
        assertThat(rig.tip("main")).isEqualTo(rig.sha("main"));
        pusher.post(merges, request("merge", "topic", "main")).statusCode(200);
    }

    @Test
    void aTokenThatIsLimitedToOtherRefsCannotMerge() {
        diverge();
        rig.push();
        Api limited = token("push", "refs/heads/topic");

        problem(limited.post(rig.repo().path("/merges"), request("merge", "topic", "main")), 403, "ref_denied");
        limited.post(rig.repo().path("/merges"), request("merge", "main", "topic"))
                .statusCode(200);

        assertThat(rig.tip("main")).isEqualTo(rig.sha("main"));
    }

    @Test
    void theResultIsPinnedEvenIfTheTargetWasUpToDate() {
        diverge();
        rig.push();

        String unchanged = rig.merged("merge", "base", "main", "pin", Map.of("owner", "review/1"));
        String merged = rig.merged("merge", "topic", "main", "pin", Map.of("owner", "review/2"));

        assertThat(rig.get("/pins/" + unchanged).toString()).contains("\"kept\"", "review/1");
        assertThat(rig.get("/pins/" + merged).toString()).contains("\"kept\"", "review/2");
    }

    @Test
    void aKeyGivesTheFirstAnswerAgainWhateverBecameOfTheSource() {
        diverge();
        rig.push();
        String key = UUID.randomUUID().toString();
        Map<String, Object> body = request("cherry_pick", "topic", "main");
        rig.mergeWithKey(key, request("cherry_pick", "topic", "main", "dry_run", true))
                .expect(200);
        JsonNode first = rig.mergeWithKey(key, body).expect(200).json();
        String reverted = rig.merged("revert", "topic", "main");
        rig.push(":topic");

        assertThat(rig.mergeWithKey(key, body).expect(200).json()).isEqualTo(first);
        refused(rig.mergeWithKey(key, request("merge", "topic", "main")), 409, "idempotency_key_reused");
        assertThat(rig.tip("main")).isEqualTo(reverted);
    }

    @Test
    void aKeyIsKeptForAMergeThatChangedNothing() {
        diverge();
        rig.push();
        String key = UUID.randomUUID().toString();
        JsonNode first = rig.mergeWithKey(key, request("merge", "base", "main"))
                .expect(200)
                .json();
        rig.push("topic:base");

        assertThat(rig.mergeWithKey(key, request("merge", "base", "main"))
                        .expect(200)
                        .json())
                .isEqualTo(first);
        assertThat(rig.tip("main")).isEqualTo(rig.sha("main"));
    }

    @Test
    void mergesFromAForkAndCommitsAllLandBesideHousekeepingWithNoGracePeriod() throws Exception {
        Repo fork = rig.newRepository();
        List<String> methods = List.of("merge", "squash", "rebase", "cherry_pick");
        int rounds = 4;
        rig.commit("main", "", "base", "x\n");
        List<String> expected = new ArrayList<>(List.of("base:x"));
        List<Callable<Object>> writers = new ArrayList<>();
        for (String method : methods) {
            List<Map<String, Object>> requests = new ArrayList<>();
            for (int i = 0; i < rounds; i++) {
                rig.commit(method + i, "main", method + i, "x\n");
                requests.add(request(method, method + i, "main", "source_repository_id", fork.id()));
                expected.add(method + i + ":x");
            }
            writers.add(() -> sendAll("/merges", requests, 200));
        }
        List<Map<String, Object>> commits = new ArrayList<>();
        for (int i = 0; i < 2 * rounds; i++) {
            Map<String, String> put = Map.of("action", "put", "path", "commit" + i, "content", "x\n");
            commits.add(Map.of("branch", "main", "message", "Add", "author", MergeRig.PERSON, "actions", List.of(put)));
            expected.add("commit" + i + ":x");
        }
        writers.add(() -> sendAll("/commits", commits, 201));
        rig.push("main").pushTo(fork, "--all");

        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            List<Future<Object>> running = writers.stream().map(threads::submit).toList();
            do {
                rig.repo().prune(0);
            } while (!running.stream().allMatch(Future::isDone));
            for (Future<Object> writer : running) {
                writer.get();
            }
        } finally {
            threads.shutdownNow();
        }

        Git clone = Git.cloneOf(rig.repo().url(), Node.shared().token());
        clone.run("fsck", "--strict");
        assertThat(clone.run("grep", "").lines()).containsExactlyInAnyOrderElementsOf(expected);
    }

    private Object sendAll(String route, List<Map<String, Object>> requests, int status) throws IOException {
        try (Wire wire = new Wire(Node.shared())) {
            for (Map<String, Object> body : requests) {
                wire.call("POST", rig.repo().path(route), body).expect(status);
            }
        }
        return requests;
    }

    private Api token(String scope, String... refs) {
        Map<String, Object> body = new HashMap<>(Map.of(
                "name",
                "merges-" + UUID.randomUUID(),
                "scope",
                scope,
                "repository_ids",
                List.of(rig.repo().id())));
        body.put("refs", refs.length == 0 ? null : List.of(refs));
        return Node.shared()
                .api()
                .as(rig.call("POST", "/tokens", body)
                        .expect(201)
                        .json()
                        .get("token")
                        .asText());
    }

    private static Map<Path, String> files(Path directory) throws IOException {
        Map<Path, String> files = new TreeMap<>();
        try (Stream<Path> all = Files.walk(directory)) {
            for (Path file : all.toList()) {
                files.put(file, Files.size(file) + " " + Files.getLastModifiedTime(file));
            }
        }
        return files;
    }
}

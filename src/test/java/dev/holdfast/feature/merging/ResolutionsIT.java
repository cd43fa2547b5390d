package dev.holdfast.feature.merging;

import static dev.holdfast.feature.merging.MergeRig.invalid;
import static dev.holdfast.feature.merging.MergeRig.refused;
import static dev.holdfast.feature.merging.MergeRig.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import dev.holdfast.harness.Wire;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Conflicts name their blobs, and a merge goes through only when each has a resolution that was meant for it. */
class ResolutionsIT {
    private final MergeRig rig = new MergeRig();

    @AfterEach
    void close() {
        rig.close();
    }

    private static Map<String, String> put(String path, String content) {
        return Map.of("action", "put", "path", path, "content", content);
    }

    private static Map<String, String> delete(String path) {
        return Map.of("action", "delete", "path", path);
    }

    private static Map<String, String> move(String from, String path) {
        return Map.of("action", "move", "from", from, "path", path);
    }

    private Wire.Answer resolve(String method, Object... resolutions) {
        return rig.previewAndMerge(method, "topic", "main", "resolutions", List.of(resolutions));
    }

    private static List<String> paths(Wire.Answer answer) {
        return refused(answer, 409, "merge_conflict").get("conflicts").findValuesAsText("path");
    }

    private List<String> lines(Wire.Answer answer) {
        return rig.lines(answer.expect(200).json().get("sha").asText());
    }

    @Test
    void everyConflictNeedsAResolutionAndEveryResolutionAConflict() {
        rig.commit("base", "", "a", "base\n", "b", "b\n", "calm", "calm\n")
                .commit("main", "base", "a", "ours\n", "b", null)
                .commit("topic", "base", "a", "theirs\n", "b", "kept\n")
                .push();

        JsonNode refusal = refused(resolve("merge"), 409, "merge_conflict");

        JsonNode first = refusal.at("/conflicts/0");
        assertThat(Stream.of("base_sha", "ours_sha", "theirs_sha")
                        .map(side -> first.get(side).asText()))
                .containsExactlyElementsOf(rig.git()
                        .run("rev-parse", "base:a", "main:a", "topic:a")
                        .lines()
                        .toList());
        assertThat(refusal.findValuesAsText("kind")).containsExactly("content", "modify_delete");
        assertThat(refusal.at("/conflicts/1/ours_sha").isNull()).isTrue();
        assertThat(refusal.get("actual_sha").asText()).isEqualTo(rig.sha("main"));
        for (String method : List.of("merge", "squash", "rebase", "cherry_pick")) {
            assertThat(paths(resolve(method, put("a", "both\n")))).containsExactly("b");
            invalid(resolve(method, put("a", "both\n"), delete("b"), put("calm", "stirred\n")), "resolutions[2].path");
        }
        invalid(resolve("merge", delete("a"), move("calm", "a"), delete("b")), "resolutions[1].from");
        invalid(
                rig.previewAndMerge("merge", "base", "main", "resolutions", List.of(delete("a"))),
                "resolutions[0].path");
        Map<String, String> chmod = Map.of("action", "put", "path", "a", "mode", "100755");
        assertThat(paths(resolve("merge", chmod, delete("b")))).containsExactly("a");
        assertThat(paths(resolve("merge", move("a", "c"), put("a", "both\n"), delete("b"))))
                .containsExactly("a");
        assertThat(rig.tip("main")).isEqualTo(rig.sha("main"));

        Map<String, String> theirs = Map.of(
                "action",
                "put",
                "path",
                "a",
                "blob_sha",
                first.get("theirs_sha").asText());
        assertThat(lines(resolve("merge", theirs, move("b", "c/b"))))
                .containsExactly("a:theirs", "c/b:kept", "calm:calm");
    }

    @Test
    void aFileMayTakeThePlaceOfADirectoryAndOneOfTwoNewNamesMayBeChosen() {
        rig.commit("base", "", "old", "moved\n")
                .commit("main", "base", "a", "file\n", "old", null, "left", "moved\n")
                .commit("topic", "base", "a/b", "below\n", "old", null, "right", "moved\n")
                .push();
        assertThat(paths(resolve("merge"))).containsExactly("a~ours", "left", "old", "right");

        Wire.Answer answer = resolve(
                "merge", delete("a"), move("a~ours", "a"), delete("old"), delete("left"), put("right", "moved\n"));

        assertThat(lines(answer)).containsExactly("a:file", "right:moved");
    }

    @Test
    void eachCommitOfARebaseTakesTheNextResolutionOfItsPath() {
        rig.commit("base", "", "a", "base\n")
                .commit("main", "base", "a", "ours\n")
                .commit("first", "base", "a", "first\n")
                .commit("topic", "first", "a", "second\n")
                .push();

        assertThat(resolve("rebase").expect(409).text()).contains(rig.sha("first"));
        assertThat(resolve("rebase", put("a", "ours, first\n")).expect(409).text())
                .contains(rig.sha("topic"));
        Wire.Answer answer = resolve("rebase", put("a", "ours, first\n"), put("a", "ours, second\n"));

        assertThat(lines(answer)).containsExactly("a:ours, second");
        assertThat(rig.git().run("show", "FETCH_HEAD~1:a")).isEqualTo("ours, first");
    }

    @Test
    void resolutionsForExpectedConflictsSurviveOtherChangesOfTheTargetButNotOneToTheirFile() {
        rig.commit("base", "", "a", "base\n")
                .commit("main", "base", "a", "ours\n")
                .commit("topic", "base", "a", "theirs\n")
                .commit("sameFile", "main", "a", "ours again\n")
                .commit("otherFile", "main", "b", "b\n")
                .push();
        Object[] resolution = {
            "resolutions", List.of(put("a", "both\n")),
            "expected_conflicts", resolve("merge").expect(409).json().get("conflicts")
        };

        assertThat(paths(rig.previewAndMerge("merge", "topic", "sameFile", resolution)))
                .containsExactly("a");
        assertThat(lines(rig.previewAndMerge("merge", "topic", "otherFile", resolution)))
                .containsExactly("a:both", "b:b");
    }

    @ParameterizedTest
    @CsvSource({"a, 409", "b, 200"})
    void aResolutionNeverUndoesACommitThatLandedWhileTheMergeWaited(String changed, int status) throws SQLException {
        Repo fork = rig.newRepository();
        rig.commit("base", "", "a", "base\n")
                .commit("main", "base", "a", "ours\n")
                .commit("topic", "base", "a", "theirs\n");
        rig.push("main").pushTo(fork, "topic");
        Map<String, Object> commit = Map.of(
                "branch",
                "main",
                "message",
                "Meanwhile",
                "author",
                MergeRig.PERSON,
                "actions",
                List.of(put(changed, "new\n")));
        Map<String, Object> merge = request(
                "merge",
                "topic",
                "main",
                "source_repository_id",
                fork.id(),
                "resolutions",
                List.of(put("a", "both\n")));
        CompletableFuture<Wire.Answer> committed;
        CompletableFuture<Wire.Answer> merged;

        try (Connection lock = Node.shared().stores().connect();
                Statement statement = lock.createStatement()) {
            lock.setAutoCommit(false);
            statement.execute(
                    "SELECT FROM repositories WHERE id = " + rig.repo().id() + " FOR UPDATE");
            committed = sendUntilBlocked("/commits", commit, "%");
            // A merge from a fork schedules housekeeping after it has read the tip, and before it joins the queue.
            merged = sendUntilBlocked("/merges", merge, "UPDATE repositories SET housekeep_at%");
        }

        committed.join().expect(201);
        merged.join().expect(status);
        assertThat(rig.lines(rig.tip("main"))).contains(changed + ":new");
    }

    private CompletableFuture<Wire.Answer> sendUntilBlocked(String route, Object body, String statement) {
        Callable<Wire.Answer> send = () -> {
            try (Wire wire = new Wire(Node.shared())) {
                return wire.call("POST", rig.repo().path(route), body);
            }
        };
        CompletableFuture<Wire.Answer> answer =
                CompletableFuture.supplyAsync(() -> Unchecked.get(send), work -> new Thread(work).start());

        await().pollInterval(Duration.ofMillis(10))
                .until(() -> Node.shared().stores().lockWaits(statement) > 0);
        return answer;
    }

    @Test
    void aResolutionNeverDeletesADirectoryThatHasChangedSince() {
        rig.commit("base", "", "calm", "calm\n")
                .commit("main", "base", "a/old", "old\n")
                .commit("topic", "base", "a", "file\n")
                .commit("inside", "main", "a/new", "new\n")
                .commit("outside", "main", "b", "b\n")
                .push();
        Object[] resolution = {
            "resolutions", List.of(delete("a"), move("a~theirs", "a")),
            "expected_conflicts", resolve("merge").expect(409).json().get("conflicts")
        };

        assertThat(paths(rig.previewAndMerge("merge", "topic", "inside", resolution)))
                .containsExactly("a~theirs");
        assertThat(lines(rig.previewAndMerge("merge", "topic", "outside", resolution)))
                .containsExactly("a:file", "b:b", "calm:calm");
    }

    @Test
    void aRenameOntoAnotherFileNamesAndGuardsTheEditAtItsOldPath() {
        rig.commit("base", "", "a", "moved\n")
                .commit("main", "base", "a", "moved\nedited\n", "b", "ours\n")
                .commit("topic", "base", "a", null, "b", "moved\n")
                .commit("again", "main", "a", "moved\nedited again\n")
                .push();
        JsonNode conflicts = resolve("merge").expect(409).json().get("conflicts");
        Object[] resolution = {"resolutions", List.of(put("b", "all\n")), "expected_conflicts", conflicts};

        assertThat(conflicts.at("/0/ours_old_sha").asText()).isEqualTo(rig.git().run("rev-parse", "main:a"));
        assertThat(paths(rig.previewAndMerge("merge", "topic", "again", resolution)))
                .containsExactly("b");
        assertThat(lines(rig.previewAndMerge("merge", "topic", "main", resolution)))
                .containsExactly("b:all");
    }

    @Test
    void aVersionThatOnlyTheRebaseHasComesWithTheRefusal() {
        rig.commit("base", "", "a", "1\n2\n3\n4\n5\n")
                .commit("main", "base", "a", "ours\n2\n3\n4\n5\n")
                .commit("first", "base", "a", "1\n2\n3\n4\nfirst\n")
                .commit("topic", "first", "a", "second\n2\n3\n4\nfirst\n")
                .push();

        JsonNode refusal = resolve("rebase").expect(409).json();

        assertThat(refusal.get("unstored_blobs")).hasSize(1);
        assertThat(refusal.at("/unstored_blobs/"
                                + refusal.at("/conflicts/0/ours_sha").asText())
                        .asText())
                .asBase64Decoded()
                .asString()
                .isEqualTo("ours\n2\n3\n4\nfirst\n");
    }

    @Test
    void aRootCommitIsRevertedPickedAndRebasedWhereNoEmptyTreeIsStored() {
        rig.commit("base", "", "a", "a\n")
                .commit("main", "base", "b", "b\n")
                .commit("root", "", "c", "c\n")
                .commit("topic", "base root", "c", "c\n")
                .push();

        assertThat(rig.lines(rig.merged("rebase", "topic", "main"))).containsExactly("a:a", "b:b", "c:c");
        assertThat(rig.lines(rig.merged("revert", "base", "main"))).containsExactly("b:b", "c:c");
        assertThat(rig.lines(rig.merged("cherry_pick", "base", "main"))).containsExactly("a:a", "b:b", "c:c");
    }

    @Test
    void aLongListOfConflictsIsCutAndSaysSo() {
        rig.commit("base", "");
        for (String side : List.of("main", "topic")) {
            rig.commit(
                    side,
                    "base",
                    IntStream.range(0, 1001)
                            .boxed()
                            .flatMap(i -> Stream.of("f" + i, side))
                            .toArray(String[]::new));
        }
        rig.push();

        JsonNode refusal = refused(resolve("merge"), 409, "merge_conflict");

        assertThat(refusal.get("conflicts")).hasSize(1000);
        assertThat(refusal.get("detail").asText()).contains("1001 paths", "first 1000");
    }
}

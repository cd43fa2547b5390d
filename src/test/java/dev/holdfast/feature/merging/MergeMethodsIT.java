package dev.holdfast.feature.merging;

import static dev.holdfast.feature.merging.MergeRig.invalid;
import static dev.holdfast.feature.merging.MergeRig.refused;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Each method makes the very commit that Git makes, and its dry run foretells it. */
class MergeMethodsIT {
    private final MergeRig rig = new MergeRig();

    @AfterEach
    void close() {
        rig.close();
    }

    private void diverge() {
        rig.commit("base", "", "a", "1\n2\n3\n4\n5\n")
                .commit("main", "base", "a", "one\n2\n3\n4\n5\n")
                .commit("first", "base", "a", "1\n2\n3\n4\nfive\n")
                .commit("topic", "first", "b", "b\n");
    }

    @Test
    void aMergeIsAlwaysAMergeCommitAndIsMadeOnce() {
        diverge();
        rig.push();

        String merged = rig.merged("merge", "topic", "refs/heads/main");
        JsonNode again =
                rig.previewAndMerge("merge", "topic", "main").expect(200).json();
        JsonNode onAncestor = rig.merge("merge", "topic", "base", "method", null, "message", "Land it")
                .expect(200)
                .json();

        assertThat(merged).isEqualTo(rig.madeByGit("main", "merge", "topic", "-m", "Merge branch 'topic' into main"));
        assertThat(again.get("sha").asText()).isEqualTo(merged);
        assertThat(again.get("up_to_date").asBoolean()).isTrue();
        assertThat(onAncestor.get("sha").asText())
                .isEqualTo(rig.madeByGit("base", "merge", "--no-ff", "topic", "-m", "Land it"));
        assertThat(onAncestor.get("merge_base").asText()).isEqualTo(rig.sha("base"));
        assertThat(onAncestor.get("up_to_date").asBoolean()).isFalse();
    }

    @Test
    void aSquashHasOneParentAndIsNeverEmpty() {
        diverge();
        rig.push();

        String squashed = rig.merged("squash", "topic", "main");
        JsonNode again =
                rig.previewAndMerge("squash", "topic", "main").expect(200).json();

        rig.madeByGit("main", "merge", "--squash", "topic");
        String tree = rig.git().run("write-tree");
        String message = "Squash branch 'topic' into main\n\n* first\n* topic";
        assertThat(squashed)
                .isEqualTo(rig.gitAt("main", "commit-tree", tree, "-p", "main", "-m", message)
                        .out()
                        .strip());
        assertThat(again.get("sha").asText()).isEqualTo(squashed);
        assertThat(again.get("up_to_date").asBoolean()).isTrue();
    }

    @Test
    void aFastForwardNeedsNoAuthorAndDropsNothing() {
        diverge();
        rig.push();

        JsonNode diverged = refused(rig.previewAndMerge("fast_forward", "topic", "main"), 409, "ref_conflict");

        assertThat(diverged.get("actual_sha").asText())
                .isEqualTo(rig.sha("main"))
                .isEqualTo(rig.tip("main"));
        assertThat(rig.merged("fast_forward", "topic", "base", "author", null)).isEqualTo(rig.sha("topic"));
        assertThat(rig.merged("fast_forward", "first", "topic")).isEqualTo(rig.sha("topic"));
    }

    @Test
    void cherryPicksAndRevertsAreThoseOfGit() {
        diverge();
        rig.commit("joined", "first topic", "b", "b\n")
                .commit("orphan", "", "c", "c\n")
                .push();

        String picked = rig.merged("cherry_pick", "first", "main");
        refused(rig.previewAndMerge("cherry_pick", "first", "main"), 409, "invalid_state");
        String reverted = rig.merged("revert", "first", "main");
        refused(rig.previewAndMerge("revert", "first", "main"), 409, "invalid_state");
        invalid(rig.previewAndMerge("cherry_pick", "joined", "main"), "mainline");
        invalid(rig.previewAndMerge("revert", "joined", "main", "mainline", 3), "mainline");
        String pickedMerge = rig.merged("cherry_pick", "joined", "main", "mainline", 1);
        String revertedMerge = rig.merged("revert", "joined", "main", "mainline", 1);
        String pickedRoot = rig.merged("cherry_pick", "orphan", "main");
        String revertedRoot = rig.merged("revert", "orphan", "main");

        assertThat(picked).isEqualTo(rig.madeByGit("main", "cherry-pick", "first"));
        assertThat(reverted).isEqualTo(rig.madeByGit(picked, "revert", "first"));
        assertThat(pickedMerge).isEqualTo(rig.madeByGit(reverted, "cherry-pick", "-m1", "joined"));
        assertThat(revertedMerge).isEqualTo(rig.madeByGit(pickedMerge, "revert", "-m1", "joined"));
        assertThat(pickedRoot).isEqualTo(rig.madeByGit(revertedMerge, "cherry-pick", "orphan"));
        assertThat(revertedRoot).isEqualTo(rig.madeByGit(pickedRoot, "revert", "orphan"));
    }

    @Test
    void badRequestsAreRefusedByTheirField() {
        diverge();
        rig.commit("orphan", "", "c", "c\n").push();

        for (String method : List.of("merge", "squash", "rebase", "fast_forward")) {
            assertThat(refused(rig.previewAndMerge(method, "orphan", "main"), 409, "invalid_state")
                            .toString())
                    .contains("unrelated histories");
        }
        for (String method : List.of("merge", "squash", "rebase", "cherry_pick", "revert")) {
            invalid(rig.merge(method, "topic", "main", "author", null), "author");
        }
        invalid(rig.previewAndMerge("octopus", "topic", "main"), "method");
        invalid(rig.previewAndMerge("merge", "topic~1", "main"), "source");
        invalid(rig.previewAndMerge("merge", "topic", " "), "target");
        invalid(rig.previewAndMerge("merge", "topic", "main", "mainline", 1), "mainline");
        invalid(rig.previewAndMerge("revert", "topic", "main", "mainline", 0), "mainline");
        refused(rig.previewAndMerge("merge", "topic", "gone"), 404, "not_found");
        refused(rig.previewAndMerge("merge", "gone", "main"), 404, "not_found");
        refused(rig.merge("merge", "topic", rig.sha("main")), 404, "not_found");
        refused(rig.previewAndMerge("merge", "topic", "main", "expected_sha", rig.sha("base")), 409, "ref_conflict");
        refused(
                rig.previewAndMerge("merge", "topic", "main", "source_repository_id", 1L << 50),
                404,
                "repository_not_found");
        assertThat(rig.tip("main")).isEqualTo(rig.sha("main"));
    }

    @Test
    void aDryRunTakesAnyRevisionAndPrefersTheBranchToATagOfItsName() {
        diverge();
        rig.push("refs/heads/*:refs/heads/*", "base:refs/tags/main", "main:refs/tags/v1");
        String tree = rig.git().run("merge-tree", "--write-tree", "main", "topic");

        for (String target :
                List.of("main", "v1", "HEAD", rig.sha("main"), rig.sha("main").substring(0, 9))) {
            JsonNode preview = rig.merge("merge", "topic", target, "dry_run", true)
                    .expect(200)
                    .json();

            assertThat(preview.get("tree").asText()).as(target).isEqualTo(tree);
            assertThat(preview.get("sha").isNull()).isTrue();
        }
    }

    @Test
    void twoHarmlessChangesThatMakeADangerTogetherAreRefusedInADryRunToo() {
        String gap = "\n\n\n\n";
        rig.commit("base", "", ".gitmodules", "[other]\n" + gap + "x = 1\n")
                .commit("main", "base", ".gitmodules", "[submodule \"a\"]\n" + gap + "x = 1\n")
                .commit("topic", "base", ".gitmodules", "[other]\n" + gap + "url = -bad\n")
                .push();

        JsonNode refusal = refused(rig.previewAndMerge("merge", "topic", "main"), 400, "invalid_argument");

        assertThat(refusal.get("detail").asText()).contains("gitmodulesUrl");
    }
}

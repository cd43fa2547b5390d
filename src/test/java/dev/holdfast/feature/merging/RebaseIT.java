package dev.holdfast.feature.merging;

import static dev.holdfast.feature.merging.MergeRig.refused;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Wire;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A rebase picks, orders and drops commits as Git does. */
class RebaseIT {
    private final MergeRig rig = new MergeRig();

    @AfterEach
    void close() {
        rig.close();
    }

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("rebase.seeds", 1));
    }

    /** Few files with few values make equal patches, empty commits and conflicts common. */
    @ParameterizedTest
    @MethodSource("seeds")
    void randomHistoriesAreRebasedAsGitRebasesThem(int seed) {
        SplittableRandom random = new SplittableRandom(seed);
        int commits = 24;
        rig.commit("c0", "", "f", "0\n");
        for (int i = 1; i < commits; i++) {
            int parent = Math.max(0, i - 1 - random.nextInt(4));
            int other = random.nextInt(i);
            String parents = "c" + parent + (other != parent && random.nextInt(4) == 0 ? " c" + other : "");
            rig.commit("c" + i, parents, "f" + random.nextInt(12), random.nextInt(5) == 0 ? "1\n" : "0\n");
        }
        rig.push();

        for (int target = 2; target < commits; target += 4) {
            String source = rig.sha("c" + random.nextInt(commits / 2, commits));
            Git.Result byGit = rig.gitAt(source, "rebase", "c" + target);
            String reached = rig.git().run("rev-parse", byGit.succeeded() ? "HEAD" : "REBASE_HEAD");

            Wire.Answer answer = rig.previewAndMerge("rebase", source, "c" + target);

            if (byGit.succeeded()) {
                assertThat(answer.expect(200).json().get("sha").asText()).isEqualTo(reached);
            } else {
                assertThat(refused(answer, 409, "merge_conflict").get("detail").asText())
                        .contains(reached);
                rig.git().run("rebase", "--abort");
            }
        }
    }

    @Test
    void mergesAndWhatTheTargetHasAreDroppedAndACommitThatWasAlwaysEmptyIsKept() {
        rig.commit("base", "", "a", "1\n2\n3\n4\n5\n6\n")
                .commit("shifted", "base", "a", "0\n1\n2\n3\n4\n5\n6\n")
                .commit("backport", "shifted", "a", "0\n1\n2\n3\n4\n5\nsix  \n")
                .commit("main", "backport", "a", "0\n1\n2\n3\n4\n5\nSIX\n", "b", "b\n")
                .commit("samePatch", "base", "a", "1\n2\n3\n4\n5\nsix\n")
                .commit("becomesEmpty", "samePatch", "b", "b\n")
                .commit("empty", "becomesEmpty")
                .commit("side", "base", "c", "c\n")
                .commit("root", "", "d", "d\n")
                .commit("joined", "empty side root", "c", "c\n", "d", "d\n")
                .commit("topic", "joined", "e", "e\n")
                .push();

        String rebased = rig.merged("rebase", "topic", "main");

        assertThat(rebased).isEqualTo(rig.madeByGit("topic", "rebase", "main"));
        assertThat(rig.git().run("log", "--format=%s", "main..HEAD").lines())
                .containsExactly("topic", "root", "side", "empty");
        assertThat(rig.merged("rebase", "becomesEmpty", "main")).isEqualTo(rebased);
    }

    @Test
    void theAuthorTheMessageAndTheEncodingAreKeptAndTheSignatureIsDropped() {
        rig.commit("base", "")
                .commit("main", "base", "a", "a\n")
                .commit("other", "base", "o", "o\n")
                .commit("topic", "base", "b", "b\n")
                .push();
        String author = "author Zo\u00eb  <zoe@example.invalid> 1600000000 +1345\n";
        String message = "\n\n\nd\u00e9j\u00e0  \r\n# no newline";
        String original =
                "tree " + rig.get("/commits/topic").get("tree").asText() + "\nparent " + rig.sha("base") + "\n" + author
                        + "committer Bo <bo@example.invalid> 1600000000 +0000\nencoding ISO-8859-1\ngpgsig -----BEGIN\n c2ln\n -----END"
                        + message;
        String signed = rig.git().pipe(original.getBytes(ISO_8859_1), "hash-object", "-w", "-t", "commit", "--stdin");
        rig.push(signed + ":refs/heads/signed");
        Map<String, String> latin = new HashMap<>(MergeRig.PERSON);
        latin.put("name", "Ren\u00e9");

        String rebased = rig.merged("rebase", "signed", "main", "committer", latin);
        String picked = rig.merged("cherry_pick", "signed", "other", "message", "\u65e5\u672c");

        rig.git().run("fetch", "--quiet", rig.repo().url(), rebased);
        assertThat(rig.git().octets("cat-file", "commit", rebased))
                .endsWith(author + "committer Ren\u00e9 <test@example.invalid> 1704161045 +0100\nencoding ISO-8859-1"
                        + message);
        JsonNode converted = rig.get("/commits/" + picked);
        assertThat(converted.at("/author/name").asText()).isEqualTo("Zo\u00eb");
        assertThat(converted.get("message").asText()).isEqualTo("\u65e5\u672c\n");
    }

    @Test
    void aLineOnTopIsAFastForwardHoweverLongAndOtherwiseThereIsALimit() {
        rig.commit("base", "").commit("main", "base", "a", "a\n").commit("long", "base");
        IntStream.range(0, 1000).forEach(more -> rig.commit("long", ""));
        rig.push();

        refused(rig.previewAndMerge("rebase", "long", "main"), 413, "too_large");
        assertThat(rig.merged("rebase", "long", "base", "author", null)).isEqualTo(rig.sha("long"));
    }
}

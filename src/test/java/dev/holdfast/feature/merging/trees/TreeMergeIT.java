package dev.holdfast.feature.merging.trees;

import static dev.holdfast.feature.merging.trees.Snapshot.EXECUTABLE;
import static dev.holdfast.feature.merging.trees.Snapshot.SUBMODULE;
import static dev.holdfast.feature.merging.trees.Snapshot.SYMLINK;
import static dev.holdfast.feature.merging.trees.Snapshot.TREE;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.feature.merging.lines.ContentMerge;
import dev.holdfast.feature.merging.trees.MergeComparison.Comparison;
import dev.holdfast.feature.merging.trees.MergeComparison.Outcome;
import dev.holdfast.feature.merging.trees.MergeComparison.Pair;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The merge of trees, through previews, against stock Git. {@code -Dmerge.seeds} sets the number of random merges. */
class TreeMergeIT {
    private final Repo repo = Repo.create(Node.shared());
    private final Git git = Git.init(Node.shared().token(), "--bare");
    private final CommitPack pack = new CommitPack();

    @Test
    void randomMergesHaveGitsTreesAndConflicts() throws IOException {
        int first = Integer.getInteger("merge.first", 0);
        List<Pair> pairs = IntStream.range(first, first + Integer.getInteger("merge.seeds", 100))
                .mapToObj(seed -> RandomMerge.of(pack, seed))
                .toList();
        pack.push(git, repo);

        List<Comparison> merges = MergeComparison.of(repo, git, pairs);

        System.out.println(
                "Random merges: " + merges.stream().collect(groupingBy(Comparison::outcome, counting())) + " "
                        + merges.stream()
                                .flatMap(merge -> merge.kinds().stream())
                                .collect(groupingBy(kind -> kind, counting())));
        assertThat(merges.stream()
                        .filter(merge -> !merge.agrees())
                        .map(merge -> "seed " + (first + pairs.indexOf(merge.pair())) + ": " + merge))
                .isEmpty();
        assertThat(merges)
                .filteredOn(merge -> merge.outcome() == Outcome.GIT_FAILS)
                .hasSizeLessThanOrEqualTo(1 + pairs.size() / 500);
        assertThat(merges).extracting(Comparison::outcome).contains(Outcome.SAME_TREE, Outcome.SAME_CONFLICTS);
    }

    @Test
    void eachConflictHasItsKindAndNamesStoredFiles() throws IOException {
        Snapshot base =
                new Snapshot().file("binary", "\0").put("link", SYMLINK, "a").put("module", SUBMODULE, "a");
        List.of("content", "edited", "gone", "old", "place", "place~ours", "type")
                .forEach(name -> base.file(name, text(name)));
        Snapshot ours = base.copy()
                .file("added", "ours\n")
                .file("binary", "\0ours")
                .file("content", "ours\n")
                .file("edited", "ours\n")
                .put("link", SYMLINK, "ours")
                .file("mode", "same\n")
                .put("module", SUBMODULE, "ours")
                .move("gone", "kept")
                .remove("old")
                .file("new-1", "ours\n" + text("old"))
                .file("place", "ours\n")
                .file("type", "ours\n");
        Snapshot theirs = base.copy()
                .file("added", "theirs\n")
                .file("binary", "\0theirs")
                .file("content", "theirs\n")
                .remove("edited")
                .put("link", SYMLINK, "theirs")
                .put("mode", EXECUTABLE, "same\n")
                .put("module", SUBMODULE, "theirs")
                .remove("gone")
                .remove("old")
                .file("new-2", text("old") + "theirs\n")
                .file("place/inside", "inside\n")
                .put("type", SYMLINK, "theirs");
        Pair pair = fork(base, ours, theirs);
        pack.push(git, repo);

        JsonNode answer = preview(pair).json();

        assertThat(conflicts(answer))
                .containsExactly(
                        "added add_add",
                        "binary binary",
                        "content content",
                        "edited modify_delete",
                        "kept rename_delete",
                        "link content",
                        "mode mode",
                        "module submodule",
                        "new-1 rename_rename",
                        "new-2 rename_rename",
                        "old rename_rename",
                        "place~ours_0 directory_file",
                        "type type",
                        "type~ours type");
        assertThat(answer.at("/conflicts/8/ours_sha").asText()).isEqualTo(git.run("rev-parse", pair.ours() + ":new-1"));
        assertThat(answer.at("/conflicts/9/theirs_sha").asText())
                .isEqualTo(git.run("rev-parse", pair.theirs() + ":new-2"));
    }

    @Test
    void anEditFollowsTheCopyThatGitTakesForTheRename() throws IOException {
        Snapshot base = new Snapshot().file("old", text("old"));
        Snapshot edited = new Snapshot().file("old", text("old") + "edit\n");
        List<Pair> pairs = new ArrayList<>();
        for (int copies : List.of(2, 5, 20, 52, 60, 210)) {
            Snapshot copied = new Snapshot();
            IntStream.range(0, copies).forEach(copy -> copied.file(copies + "-" + copy + "/new", text("old")));
            pairs.add(fork(base, copied, edited));
        }
        pack.push(git, repo);

        assertThat(MergeComparison.of(repo, git, pairs))
                .extracting(Comparison::outcome)
                .containsOnly(Outcome.SAME_TREE);
    }

    @Test
    void anUnfinishedLastLineMakesNoRename() throws IOException {
        String last = "x".repeat(60);
        Snapshot base = new Snapshot().file("old", "a\nb\nc\n" + last);
        Pair pair = fork(
                base, new Snapshot().file("new", "A\nb\nc\n" + last), new Snapshot().file("old", "a\nb\nC\n" + last));
        pack.push(git, repo);

        assertThat(conflicts(preview(pair).json())).containsExactly("old modify_delete");
    }

    @Test
    void markersThatGitWouldCallCleanAreAConflict() throws IOException {
        Snapshot base = new Snapshot().file("old", text("old"));
        Snapshot ours = new Snapshot().file("new", text("old") + "ours\n");
        Pair pair = fork(base, ours, ours.copy().file("old", text("old") + "theirs\n"));
        pack.push(git, repo);

        GitMerge ofGit = GitMerge.of(git, List.of(pair)).get(pair);

        assertThat(ofGit.clean()).isTrue();
        assertThat(git.run("show", ofGit.tree() + ":new")).contains("<<<<<<<");
        assertThat(conflicts(preview(pair).json())).containsExactly("new add_add");
    }

    @Test
    void aBinaryFileThatBothChangedIsAConflictEvenIfItsRenameCollides() throws IOException {
        String binary = "\0" + text("old");
        Snapshot ours = new Snapshot().file("new", binary + "ours\n");
        Pair pair = fork(new Snapshot().file("old", binary), ours, ours.copy().file("old", binary + "theirs\n"));
        pack.push(git, repo);

        assertThat(conflicts(preview(pair).json())).containsExactly("new binary");
    }

    @Test
    void aTextThatIsTooLargeToMergeIsAConflictEvenIfItWasRenamed() throws IOException {
        String large = ("x".repeat(1023) + "\n").repeat(ContentMerge.MAX_BYTES / 1024);
        Snapshot base = new Snapshot().file("large", large);
        Pair pair = fork(
                base, new Snapshot().file("moved", "first\n" + large), new Snapshot().file("large", large + "last\n"));
        pack.push(git, repo);

        assertThat(conflicts(preview(pair).json())).containsExactly("moved binary");
    }

    @Test
    void billionsOfFilesAreOpenedOnlyForRenamesAndThenRefused() throws IOException {
        String repeated = pack.tree(new Snapshot().file("file", "content\n"));
        for (int level = 0; level < 32; level++) {
            repeated = pack.tree(new Snapshot().put("a", TREE, repeated).put("b", TREE, repeated));
        }
        Snapshot base = new Snapshot().file("file", "base\n");
        Snapshot ours = base.copy().put("huge", TREE, repeated);
        Snapshot theirs = new Snapshot().file("file", "theirs\n");
        Pair withoutRenames = fork(base, ours, theirs);
        Pair withRenames = fork(base, ours.copy().remove("file"), theirs);
        String deep = "d/".repeat(600) + "file";
        Pair tooDeep = fork(base, base.copy().file(deep, "ours\n"), base.copy().file(deep, "theirs\n"));
        pack.push(git, repo);

        assertThat(MergeComparison.of(repo, git, List.of(withoutRenames)))
                .extracting(Comparison::outcome)
                .containsExactly(Outcome.SAME_TREE);
        assertThat(preview(withRenames).expect(413).text()).contains("too_large");
        assertThat(preview(tooDeep).expect(413).text()).contains("nested more than 512 deep");
    }

    @Test
    void mergeBasesThatTakeTooManyMergesAreRefused() throws IOException {
        String[] tips = {pack.commit(new Snapshot())};
        for (int round = 0; round < 12; round++) {
            String[] parents = tips;
            tips = IntStream.range(0, 3)
                    .mapToObj(unused -> pack.commit(new Snapshot(), parents))
                    .toArray(String[]::new);
        }
        pack.push(git, repo);

        assertThat(preview(new Pair(tips[0], tips[1])).expect(413).text()).contains("over 1000 merges");
    }

    private Pair fork(Snapshot base, Snapshot ours, Snapshot theirs) {
        String parent = pack.commit(base);
        return new Pair(pack.commit(ours, parent), pack.commit(theirs, parent));
    }

    private Wire.Answer preview(Pair pair) throws IOException {
        try (Wire wire = new Wire(repo.node())) {
            return MergeComparison.preview(wire, repo, pair, List.of());
        }
    }

    private static List<String> conflicts(JsonNode answer) {
        List<String> conflicts = new ArrayList<>();
        for (JsonNode conflict : answer.path("conflicts")) {
            conflicts.add(
                    conflict.get("path").asText() + " " + conflict.get("kind").asText());
        }
        return conflicts;
    }

    private static String text(String name) {
        return IntStream.range(0, 10).mapToObj(line -> name + " " + line + "\n").collect(joining());
    }
}

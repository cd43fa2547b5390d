package dev.holdfast.feature.merging.trees;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import dev.holdfast.harness.Wire;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Previews merges in a repository, and compares each with {@code git merge-tree} in a bare repository that has the same commits. */
public final class MergeComparison {
    private static final int MERGES_PER_PROCESS = 200;

    private MergeComparison() {}

    public record Pair(String ours, String theirs) {}

    public enum Outcome {
        SAME_TREE,
        SAME_CONFLICTS,
        /** The commits have no ancestor in common, so the store refuses to merge them, as Git does by default. */
        UNRELATED,
        /** Git reports a conflict in a renamed file, and then calls the merge clean. The store does not. */
        CONFLICT_THAT_GIT_DROPS,
        OTHER_CONFLICTS,
        OTHER_VERDICT,
        OTHER_TREE
    }

    /** {@code kinds} are those of the store's conflicts. {@code answers} has both answers in full. */
    public record Comparison(Pair pair, Outcome outcome, List<String> kinds, String answers) {
        public boolean agrees() {
            return outcome.compareTo(Outcome.CONFLICT_THAT_GIT_DROPS) <= 0;
        }
    }

    public static List<Comparison> of(Repo repo, Git git, List<Pair> pairs) {
        List<Comparison> comparisons = new ArrayList<>();
        try (Wire wire = new Wire(repo.node())) {
            for (int from = 0; from < pairs.size(); from += MERGES_PER_PROCESS) {
                GitMerge.of(git, pairs.subList(from, Math.min(pairs.size(), from + MERGES_PER_PROCESS)))
                        .forEach((pair, expected) -> {
                            Wire.Answer answer = preview(wire, repo, pair);
                            comparisons.add(new Comparison(
                                    pair,
                                    isUnrelated(git, pair, answer) ? Outcome.UNRELATED : outcome(expected, answer),
                                    answer.json().findValuesAsText("kind"),
                                    expected + " " + answer.text()));
                        });
            }
        }
        return comparisons;
    }

    static Wire.Answer preview(Wire wire, Repo repo, Pair pair) {
        Map<String, ?> body = Map.of("target", pair.ours(), "source", pair.theirs(), "dry_run", true);
        return Unchecked.get(() -> wire.call("POST", repo.path("/merges"), body));
    }

    private static boolean isUnrelated(Git git, Pair pair, Wire.Answer answer) {
        return answer.text().contains("unrelated histories")
                && git.attempt("merge-base", pair.ours(), pair.theirs()).status() == 1;
    }

    private static Outcome outcome(GitMerge expected, Wire.Answer answer) {
        JsonNode json = answer.json();
        if (!json.has("conflicts") || json.get("conflicts").isEmpty()) {
            if (answer.status() != 200 || !expected.clean()) {
                return Outcome.OTHER_VERDICT;
            }
            return json.get("tree").asText().equals(expected.tree()) ? Outcome.SAME_TREE : Outcome.OTHER_TREE;
        }
        Map<String, List<String>> conflicts = new TreeMap<>();
        for (JsonNode conflict : json.get("conflicts")) {
            conflicts.put(
                    conflict.get("path").asText(),
                    Arrays.asList(
                            conflict.path("base_sha").textValue(),
                            conflict.path("ours_sha").textValue(),
                            conflict.path("theirs_sha").textValue()));
        }
        if (conflicts.keySet().equals(expected.conflicts().keySet())) {
            return conflicts.equals(expected.conflicts()) || listsMergedFiles(expected)
                    ? Outcome.SAME_CONFLICTS
                    : Outcome.OTHER_CONFLICTS;
        }
        if (expected.messages().contains("CONFLICT (rename involved in collision)")
                && conflicts.keySet().containsAll(expected.conflicts().keySet())) {
            return Outcome.CONFLICT_THAT_GIT_DROPS;
        }
        return expected.clean() ? Outcome.OTHER_VERDICT : Outcome.OTHER_CONFLICTS;
    }

    /** Whether Git's stages may be files that it has merged already, where the store names the inputs' own. */
    private static boolean listsMergedFiles(GitMerge merge) {
        return merge.messages().contains("CONFLICT (rename/rename)")
                || merge.messages().contains("CONFLICT (file/directory)")
                || merge.conflicts().values().stream().anyMatch(stages -> stages.get(0) == null);
    }
}

package dev.holdfast.feature.merging.trees;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Repository;

/**
 * Previews merges in a repository, and compares each with {@code git merge-tree} in a bare repository that has the same commits. A merge
 * with conflicts is previewed again with each conflicted path deleted, which shows whether the rest of its tree is Git's.
 */
public final class MergeComparison {
    private static final int MERGES_PER_PROCESS = 200;

    private final Repo repo;
    private final Git git;
    private final Wire wire;
    private final ObjectReader objects;

    public record Pair(String ours, String theirs) {}

    public enum Outcome {
        SAME_TREE,
        SAME_CONFLICTS,
        /** The commits have no ancestor in common, so the store refuses to merge them, as Git does by default. */
        UNRELATED,
        /** Git leaves conflict markers in a renamed file, and does not list it as a conflict. The store does. */
        CONFLICT_THAT_GIT_DROPS,
        /** Git stops at an assertion, and the store gives a tree or conflicts. */
        GIT_FAILS,
        OTHER_CONFLICTS,
        OTHER_VERDICT,
        OTHER_TREE
    }

    /** {@code kinds} are those of the store's conflicts. {@code answers} has both answers in full. */
    public record Comparison(Pair pair, Outcome outcome, List<String> kinds, String answers) {
        public boolean agrees() {
            return outcome.compareTo(Outcome.OTHER_CONFLICTS) < 0;
        }
    }

    private MergeComparison(Repo repo, Git git, Wire wire, ObjectReader objects) {
        this.repo = repo;
        this.git = git;
        this.wire = wire;
        this.objects = objects;
    }

    public static List<Comparison> of(Repo repo, Git git, List<Pair> pairs) throws IOException {
        List<Comparison> comparisons = new ArrayList<>();
        try (Wire wire = new Wire(repo.node());
                Repository local = new FileRepository(git.directory().toFile());
                ObjectReader objects = local.newObjectReader()) {
            MergeComparison comparison = new MergeComparison(repo, git, wire, objects);
            for (int from = 0; from < pairs.size(); from += MERGES_PER_PROCESS) {
                List<Pair> batch = pairs.subList(from, Math.min(pairs.size(), from + MERGES_PER_PROCESS));
                Map<Pair, GitMerge> expected = GitMerge.of(git, batch);
                for (Pair pair : batch) {
                    Wire.Answer answer = preview(wire, repo, pair, List.of());
                    comparisons.add(new Comparison(
                            pair,
                            comparison.outcome(pair, expected.get(pair), answer),
                            answer.json().findValuesAsText("kind"),
                            expected.get(pair) + " " + answer.text()));
                }
            }
        }
        return comparisons;
    }

    static Wire.Answer preview(Wire wire, Repo repo, Pair pair, List<?> resolutions) throws IOException {
        return wire.call(
                "POST",
                repo.path("/merges"),
                Map.of("target", pair.ours(), "source", pair.theirs(), "dry_run", true, "resolutions", resolutions));
    }

    private Outcome outcome(Pair pair, GitMerge expected, Wire.Answer answer) throws IOException {
        JsonNode conflicts = answer.json().path("conflicts");
        if (answer.status() != 200 && conflicts.isEmpty()) {
            boolean unrelated = answer.text().contains("unrelated histories")
                    && git.attempt("merge-base", pair.ours(), pair.theirs()).status() == 1;
            return unrelated ? Outcome.UNRELATED : Outcome.OTHER_VERDICT;
        }
        if (expected == null) {
            return Outcome.GIT_FAILS;
        }
        if (!conflicts.isEmpty()) {
            return ofConflicts(pair, expected, conflicts);
        }
        if (!expected.clean()) {
            return Outcome.OTHER_VERDICT;
        }
        return tree(answer).equals(expected.tree()) ? Outcome.SAME_TREE : Outcome.OTHER_TREE;
    }

    private Outcome ofConflicts(Pair pair, GitMerge expected, JsonNode conflicts) throws IOException {
        Map<String, List<String>> stages = new TreeMap<>();
        List<Map<String, String>> deletions = new ArrayList<>();
        for (JsonNode conflict : conflicts) {
            stages.put(
                    conflict.get("path").asText(),
                    Arrays.asList(
                            conflict.path("base_sha").textValue(),
                            conflict.path("ours_sha").textValue(),
                            conflict.path("theirs_sha").textValue()));
            deletions.add(Map.of(
                    "action",
                    "delete",
                    "encoded_path",
                    conflict.get("encoded_path").asText()));
        }
        if (!stages.keySet().equals(expected.conflicts().keySet())) {
            boolean dropped = expected.messages().contains("CONFLICT (rename involved in collision)")
                    && stages.keySet().containsAll(expected.conflicts().keySet());
            return dropped
                    ? Outcome.CONFLICT_THAT_GIT_DROPS
                    : expected.clean() ? Outcome.OTHER_VERDICT : Outcome.OTHER_CONFLICTS;
        }
        if (!expected.conflicts().entrySet().stream()
                .allMatch(ofGit -> agree(ofGit.getValue(), stages.get(ofGit.getKey())))) {
            return Outcome.OTHER_CONFLICTS;
        }
        String resolved = tree(preview(wire, repo, pair, deletions).expect(200));
        return resolved.equals(expected.withoutConflicts(pair, objects)) ? Outcome.SAME_CONFLICTS : Outcome.OTHER_TREE;
    }

    /** Where Git lists a renamed file that it has merged already, the store names the inputs' own. Git lists no base then. */
    private static boolean agree(List<String> ofGit, List<String> ofStore) {
        return ofGit.equals(ofStore) || ofGit.get(0) == null;
    }

    private static String tree(Wire.Answer answer) {
        return answer.json().get("tree").asText();
    }
}

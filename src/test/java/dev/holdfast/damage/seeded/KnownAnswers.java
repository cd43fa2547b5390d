package dev.holdfast.damage.seeded;

import static dev.holdfast.damage.seeded.BrokenRule.unlessEqual;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.damage.seeded.DamageCase.Operation;
import dev.holdfast.damage.seeded.KnownHistory.Revision;
import dev.holdfast.harness.Wire.Answer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads a repository, and compares each answer with the history that was pushed to it. */
record KnownAnswers(RepositoryClient client, KnownHistory history) {
    static final List<Operation> READS =
            List.of(Operation.READ_COMMIT, Operation.READ_TREE, Operation.READ_FILE, Operation.DIFF);

    void read(Operation read, Revision revision) {
        switch (read) {
            case READ_COMMIT -> commit(revision, client.get("/commits/" + revision.sha()));
            case READ_TREE -> tree(revision);
            case READ_FILE -> file(revision);
            case DIFF -> diff(revision);
            default -> throw new IllegalArgumentException(read.name());
        }
    }

    /** The objects without which a read may fail. */
    Set<String> needs(Operation read, Revision revision) {
        ObjectGraph objects = history.objects;
        Set<String> needed = new HashSet<>(Set.of(revision.sha()));
        if (read == Operation.READ_TREE) {
            needed.add(revision.tree());
            needed.addAll(objects.links(revision.tree()));
        } else if (read == Operation.READ_FILE) {
            String sha = revision.tree();
            for (String name : revision.path().split("/", -1)) {
                needed.add(sha);
                sha = objects.entries(sha).get(name);
            }
            needed.add(sha);
        } else if (read == Operation.DIFF) {
            String parent = revision.parents().get(0);
            needed.add(parent);
            needed.addAll(
                    objects.reach(List.of(revision.tree(), objects.links(parent).get(0))));
        }
        return needed;
    }

    /** For a commit that may have been pruned. */
    void commitOrNothing(Revision revision) {
        Answer answer = client.ask("/commits/" + revision.sha());
        if (answer.status() != 404) {
            commit(revision, RepositoryClient.successful("reading " + revision.sha(), answer));
        }
    }

    /** For a commit of another repository. */
    void nothing(Revision foreign) {
        Answer answer = client.ask("/commits/" + foreign.sha());
        if (answer.status() != 404) {
            RepositoryClient.successful("reading another repository's " + foreign.sha(), answer);
            throw new BrokenRule("Wrong answer: another repository's commit was served: " + answer.text());
        }
    }

    void refs(Map<String, String> refs) {
        Map<String, String> expected = new TreeMap<>(refs);
        expected.put("HEAD", refs.get(KnownHistory.MAIN));
        refs.forEach((name, sha) -> {
            if (name.startsWith("refs/tags/")) {
                expected.put(name + "^{}", history.objects.links(sha).get(0));
            }
        });
        unlessEqual(GitProtocol.listRefs(client), expected, "the list of refs");
    }

    /** Exactly the objects that were pushed must arrive, which is all that {@code git fsck} would ask and more. */
    void fetch(Collection<String> wants) {
        Set<String> arrived = GitProtocol.fetch(client, wants);
        Set<String> expected = history.objects.reach(wants);
        unlessEqual(without(expected, arrived), List.of(), "what a fetch lacks");
        unlessEqual(without(arrived, expected), List.of(), "what a fetch brings unasked");
    }

    void cloneOf(Map<String, String> refs) {
        refs(refs);
        fetch(refs.values());
    }

    private static void commit(Revision revision, Answer answer) {
        JsonNode commit = answer.json();
        List<String> seen = new ArrayList<>();
        Stream.of("sha", "tree", "message")
                .forEach(field -> seen.add(commit.get(field).asText()));
        commit.get("parents").forEach(parent -> seen.add(parent.asText()));
        unlessEqual(
                seen,
                List.of(
                        revision.sha(),
                        revision.tree(),
                        revision.message(),
                        revision.parents().get(0)),
                "a commit");
    }

    private void tree(Revision revision) {
        Map<String, String> seen = new TreeMap<>();
        for (JsonNode entry :
                client.get("/commits/" + revision.sha() + "/files/").json()) {
            seen.put(
                    entry.get("name").asText(),
                    entry.get("sha").asText() + " " + entry.path("size").asInt());
        }
        Map<String, String> expected = new TreeMap<>(history.objects.entries(revision.tree()));
        expected.replaceAll((name, sha) ->
                sha + " " + revision.files().getOrDefault(name, "").length());
        unlessEqual(seen, expected, "the tree of " + revision.sha());
    }

    private void file(Revision revision) {
        String path = "/commits/" + revision.sha() + "/files/" + revision.path();
        unlessEqual(client.get(path).text(), revision.files().get(revision.path()), path);
    }

    private void diff(Revision revision) {
        String path = "/diff?context=0&from=" + revision.parents().get(0) + "&to=" + revision.sha();
        List<String> before = revision.before().lines().toList();
        List<String> after = revision.files().get(revision.path()).lines().toList();
        unlessEqual(
                client.get(path)
                        .text()
                        .lines()
                        .filter(line -> line.matches("[-+].*"))
                        .toList(),
                List.of(
                        "--- a/" + revision.path(),
                        "+++ b/" + revision.path(),
                        "-" + without(before, after).get(0),
                        "+" + without(after, before).get(0)),
                path);
    }

    static List<String> without(Collection<String> all, Collection<String> some) {
        return all.stream().filter(item -> !some.contains(item)).toList();
    }
}

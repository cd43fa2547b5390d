package dev.holdfast.damage.seeded;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.damage.seeded.KnownHistory.Push;
import dev.holdfast.harness.Node;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Writes to a repository, and remembers the refs and pins that it must have as a result. */
final class KnownRepository {
    static final long FULL_GRACE = Duration.ofDays(14).toSeconds();

    final RepositoryClient client;
    final KnownHistory history;
    final KnownAnswers answers;
    final ReplicaSet replicas;
    final Map<String, String> refs = new TreeMap<>();

    /** Every pin that was accepted, and those of them that were answered as written. */
    final Set<String> pins = new HashSet<>();

    final Set<String> writtenPins = new HashSet<>();

    KnownRepository(RepositoryClient client, KnownHistory history, List<Node> nodes, Path path, int factor) {
        this.client = client;
        this.history = history;
        this.answers = new KnownAnswers(client, history);
        this.replicas = new ReplicaSet(client, nodes, path, factor);
    }

    /** Leaves each replica with a base, a rest and a waiting pack, two pushed packs, and a file of every other kind. */
    void fill() {
        Eventually.succeeds("the first push", () -> push(history.opening));
        Eventually.succeeds("the first pin", () -> pin(history.pinned.sha()));
        awaitPinsWritten();
        Eventually.succeeds("branches to be deleted", () -> push(history.deletions));
        Eventually.succeeds("a stale push to be refused", () -> GitProtocol.pushStale(client, history.refused));
        housekeep(FULL_GRACE, true);
        history.later.forEach(push -> Eventually.succeeds("a later push", () -> push(push)));
        replicas.awaitSound();
        Eventually.clear("the refs to reach every disk", () -> replicas.wrongRefs(refsOnDisk()));
        // Until it has its stamp, a replica may still remove the reftables that it has merged.
        long generation = client.get("").json().get("generation").asLong();
        Eventually.clear("the stamps to follow the refs", () -> replicas.behind(generation));
    }

    /** A push that fails may have been made all the same, so the catalog is asked. */
    void push(Push push) {
        Map<String, String> after = new TreeMap<>(refs);
        push.applyTo(after);
        if (after.equals(refs)) {
            return;
        }
        try {
            GitProtocol.push(client, push);
            push.applyTo(refs);
        } catch (Declined declined) {
            Map<String, String> listed = new TreeMap<>();
            client.get("/refs")
                    .json()
                    .forEach(ref ->
                            listed.put(ref.get("name").asText(), ref.get("sha").asText()));
            if (listed.equals(after)) {
                push.applyTo(refs);
            }
            throw declined;
        }
    }

    void pin(String sha) {
        Map<String, Object> request = Map.of("repositories", List.of(Map.of("id", client.id)), "shas", List.of(sha));
        JsonNode result = client.api("POST", "/keep-around", request).json().at("/results/0");
        pins.add(sha);
        switch (result.get("outcome").asText()) {
            case "written", "already_kept" -> writtenPins.add(sha);
            case "pending" -> {}
            case "failed" -> throw Declined.outright("a pin was answered " + result);
            default -> throw new BrokenRule("Wrong answer: a pin was answered " + result);
        }
    }

    void awaitPinsWritten() {
        for (String sha : KnownAnswers.without(pins, writtenPins)) {
            Eventually.clear("a pin to be written", () -> {
                JsonNode pin = client.get("/pins/" + sha).json();
                BrokenRule.unless(!pin.get("state").asText().equals("missing"), "Wrong answer: the pin " + pin);
                return pin.get("state").asText().equals("kept") ? List.of() : List.of(pin.toString());
            });
            writtenPins.add(sha);
        }
    }

    /** Runs housekeeping. It is declined if its job dies, and unless {@code patient} also if the job has to try again. */
    void housekeep(long graceSeconds, boolean patient) {
        long id = client.start("/housekeeping", Map.of("grace_seconds", graceSeconds));
        Eventually.clear("housekeeping", () -> {
            JsonNode job = client.job(id);
            String state = job.get("state").asText();
            if (state.equals("dead")
                    || (!patient && !state.equals("done") && job.get("attempts").asInt() > 0)) {
                throw Declined.outright("housekeeping failed: " + job);
            }
            return state.equals("done") ? List.of() : List.of(job.toString());
        });
    }

    /** A backup that succeeds must restore, with every ref and the history of every pin. */
    void backUpAndRestore() {
        byte[] backup = client.backup();
        Eventually.succeeds("the backup to restore", () -> {
            try (RepositoryClient restored = client.restore(backup)) {
                KnownAnswers copy = new KnownAnswers(restored, history);
                copy.refs(refs);
                copy.fetch(roots(pins));
                restored.call("DELETE", "", null);
            }
        });
    }

    JsonNode losses() {
        return client.get("/losses").json();
    }

    /** The refs' values and these commits. */
    Set<String> roots(Set<String> commits) {
        Set<String> roots = new HashSet<>(refs.values());
        roots.addAll(commits);
        return roots;
    }

    Map<String, String> refsOnDisk() {
        Map<String, String> all = new HashMap<>(refs);
        writtenPins.forEach(sha -> all.put("refs/keep-around/" + sha, sha));
        return all;
    }
}

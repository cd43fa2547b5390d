package dev.holdfast.damage.seeded;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.damage.seeded.KnownHistory.Revision;
import dev.holdfast.damage.seeded.Scoreboard.Ending;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.ReplicaFile;
import dev.holdfast.harness.SilentDamage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * How a case must end: with sound and current replicas, whole files, and everything retained being served. Only the one
 * copy of a pack may need an operator for that, who puts the original file back.
 */
record Aftermath(
        KnownRepository repository, ReplicaFile kind, Node victim, SilentDamage damage, Consumer<String> diary) {
    /** Verification stands in for the weekly check, and so is not asked for if damage has failed a request. */
    Ending heal(boolean failedOnDamage) {
        repository.replicas.awaitSound();
        repository.awaitPinsWritten();
        if (failedOnDamage || damageLeft().isEmpty()) {
            Eventually.clear("healing without a verification", this::damageLeft);
            return failedOnDamage ? Ending.HEALED_AFTER_FAILURE : Ending.HEALED_UNNOTICED;
        }
        verify();
        return Ending.HEALED_BY_VERIFICATION;
    }

    /** For the only copy of a pack. Verification finds what no operation has met, and either passes or ends in a report of losses. */
    Ending recover(Set<String> atRisk) {
        long job = repository.client.start("/verify", Map.of());
        Eventually.clear("verification to pass, or losses to be named", () -> {
            JsonNode state = repository.client.job(job);
            return state.get("state").asText().equals("done")
                            || !repository.losses().isEmpty()
                    ? List.of()
                    : List.of(state + " " + repository.replicas.list());
        });
        JsonNode losses = repository.losses();
        if (losses.isEmpty()) {
            awaitWhole();
            return Ending.SALVAGED;
        }
        diary.accept("losses: " + losses);
        BrokenRule.unlessEqual(losses.findValuesAsText("node"), List.of(victim.name()), "the nodes with losses");
        new LossCheck(repository, losses.get(0)).run(atRisk);
        diary.accept("the pack is put back");
        damage.putBack();
        verify();
        BrokenRule.unlessEqual(repository.losses().toString(), "[]", "the losses after the pack was put back");
        return Ending.LOST_UNTIL_PUT_BACK;
    }

    private void verify() {
        diary.accept("verification");
        long job = repository.client.start("/verify", Map.of());
        Eventually.clear("verification", () -> {
            JsonNode state = repository.client.job(job);
            return state.get("state").asText().equals("done") ? List.of() : List.of(state.toString());
        });
        awaitWhole();
    }

    private void awaitWhole() {
        repository.awaitPinsWritten();
        Eventually.clear("whole replicas", this::damageLeft);
    }

    /** A reftable has bytes that mean nothing, so it is judged by its refs. */
    private List<String> damageLeft() {
        List<String> left = new ArrayList<>(repository.replicas.unsound());
        left.addAll(repository.replicas.flaws());
        left.addAll(repository.replicas.wrongRefs(repository.refsOnDisk()));
        if (kind != ReplicaFile.REFTABLE && repository.replicas.holders().contains(victim) && damage.remains()) {
            left.add("the damaged bytes are still there");
        }
        return left;
    }

    /** The replicas are whole by now, so nothing may be declined. */
    void checkEverythingIsServed(Revision foreign) {
        diary.accept("the last reads");
        Eventually.succeeds("a push to the healed repository", () -> repository.push(repository.history.last));
        repository.answers.refs(repository.refs);
        repository.answers.fetch(repository.roots(repository.pins));
        repository.answers.nothing(foreign);
    }
}

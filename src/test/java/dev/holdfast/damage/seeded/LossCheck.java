package dev.holdfast.damage.seeded;

import static dev.holdfast.damage.seeded.BrokenRule.unlessEqual;
import static dev.holdfast.damage.seeded.KnownAnswers.without;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.damage.seeded.DamageCase.Operation;
import dev.holdfast.damage.seeded.KnownHistory.Revision;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Holds a repository to its own report of what it has lost: that much is unreadable, and everything else is served. */
final class LossCheck {
    private static final int FETCHES_OF_LOST = 4;

    private final KnownRepository repository;
    private final ObjectGraph objects;
    private final JsonNode report;
    private final Set<String> lost;

    /** @param report one node's entry in {@code /losses} */
    LossCheck(KnownRepository repository, JsonNode report) {
        this.repository = repository;
        this.objects = repository.history.objects;
        this.report = report;
        this.lost = named("objects", "object_count");
    }

    /** @param atRisk the objects of the damaged packs */
    void run(Set<String> atRisk) {
        BrokenRule.unless(!lost.isEmpty(), "Wrong answer: a loss names no object: " + report);
        unlessEqual(without(lost, atRisk), List.of(), "what is called lost and was in no damaged pack");
        unlessEqual(
                without(lost, objects.reach(repository.roots(repository.pins), lost)),
                List.of(),
                "what is called lost and is not reached through intact objects");
        checkRefsAndPins();
        lost.stream().limit(FETCHES_OF_LOST).forEach(this::checkUnreadable);
        checkTheRestIsServed();
    }

    /** A pin that is not yet written may have come after the report was made. */
    private void checkRefsAndPins() {
        Set<String> refs = new TreeSet<>(repository.refs.keySet());
        refs.removeIf(ref -> isWhole(repository.refs.get(ref)));
        unlessEqual(named("refs", "ref_count"), refs, "the refs whose history is incomplete");
        Set<String> pins = named("pins", "pin_count");
        unlessEqual(without(pins, incomplete(repository.pins)), List.of(), "the whole pins that are called incomplete");
        unlessEqual(without(incomplete(repository.writtenPins), pins), List.of(), "the incomplete pins left unnamed");
    }

    private void checkUnreadable(String sha) {
        try {
            repository.answers.fetch(List.of(sha));
        } catch (Declined asItShouldBe) {
            return;
        }
        throw new BrokenRule("Wrong answer: " + sha + " is called lost, and can be fetched");
    }

    /** What lies behind a lost object may be lost too without being named, so nothing is expected of it. */
    private void checkTheRestIsServed() {
        KnownAnswers answers = repository.answers;
        Set<String> roots = repository.roots(repository.writtenPins);
        Set<String> intact = objects.reach(roots, lost);
        intact.removeAll(lost);
        Eventually.succeeds("the refs to be listed", () -> answers.refs(repository.refs));
        for (Revision revision : repository.history.landmarks) {
            for (Operation read : KnownAnswers.READS) {
                if (intact.containsAll(answers.needs(read, revision))) {
                    Eventually.succeeds("a read that needs nothing lost", () -> answers.read(read, revision));
                } else {
                    rightOrDeclined(() -> answers.read(read, revision));
                }
            }
        }
        for (String root : roots) {
            if (isWhole(root)) {
                Eventually.succeeds("a fetch that needs nothing lost", () -> answers.fetch(List.of(root)));
            }
        }
    }

    private static void rightOrDeclined(Runnable read) {
        try {
            read.run();
        } catch (Declined allowed) {
            // A wrong answer is a BrokenRule, and passes through.
        }
    }

    private List<String> incomplete(Collection<String> commits) {
        return commits.stream().filter(sha -> !isWhole(sha)).toList();
    }

    private boolean isWhole(String root) {
        return Collections.disjoint(objects.reach(List.of(root)), lost);
    }

    private Set<String> named(String list, String count) {
        Set<String> names = new TreeSet<>();
        report.get(list).forEach(name -> names.add(name.asText()));
        unlessEqual(report.get(count).asInt(), names.size(), count);
        return names;
    }
}

package dev.holdfast.feature.authoring;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.platform.async.Batcher.Answers;
import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Which edits of a {@link BranchTurn} have their answer, and which go into the next round. An edit is tried again only if it is certain
 * not to have landed. A refusal counts only if it was judged on a tip that the branch really had. Not thread-safe.
 */
final class TurnProgress {
    /** How long a turn goes on with further rounds. It keeps the branch's other edits waiting. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private final List<BranchEdit> edits;
    private final Map<Integer, Uni<EditOutcome>> answers = new TreeMap<>();
    private final LongSupplier nanoClock;
    private List<Integer> round = List.of();
    private boolean oneAtATime;
    private final long startedAt;

    TurnProgress(List<BranchEdit> edits, LongSupplier nanoClock) {
        this.edits = edits;
        this.nanoClock = nanoClock;
        this.startedAt = nanoClock.getAsLong();
    }

    boolean hasMore() {
        return answers.size() < edits.size();
    }

    List<BranchEdit> nextRound() {
        round = unanswered().limit(oneAtATime ? 1 : edits.size()).toList();
        return round.stream().map(edits::get).toList();
    }

    /**
     * Ends a round.
     *
     * @param outcomes what a replica made of each edit of the round, or none if it could not begin
     * @param links the fate of each commit that was made
     */
    void record(List<EditOutcome> outcomes, List<LinkFate> links) {
        Iterator<LinkFate> fates = links.iterator();
        boolean allLandedSoFar = true;
        for (int i = 0; i < outcomes.size(); i++) {
            EditOutcome outcome = outcomes.get(i);
            LinkFate fate = outcome.result() == null ? null : fates.next();
            if (fate instanceof LinkFate.Landed || (fate == null && allLandedSoFar)) {
                answer(round.get(i), just(outcome));
            } else if (fate instanceof LinkFate.Failed failed) {
                answer(round.get(i), failed.why().uni());
            } else if (fate instanceof LinkFate.Refused refused && allLandedSoFar) {
                answer(round.get(i), refused.why().uni());
            }
            // If many links are refused, building the rest on each of them in turn would take quadratic work.
            oneAtATime |= fate instanceof LinkFate.Refused;
            allLandedSoFar &= fate == null || fate instanceof LinkFate.Landed;
        }
        if (nanoClock.getAsLong() - startedAt > PATIENCE.toNanos()) {
            Problem contended = Cause.CONTENDED.because(
                    "Other writes to the branch kept getting in the way. Nothing was changed; try again.");
            unanswered()
                    .toList()
                    .forEach(edit -> answer(edit, contended.nothingChanged().uni()));
        }
    }

    /** Ends a round that failed before it changed anything. If one of several requests is to blame, each is tried alone to find it. */
    void recordFailure(Problem failure) {
        if (failure.blame() == Blame.REQUEST && round.size() > 1) {
            oneAtATime = true;
        } else {
            round.forEach(edit -> answer(edit, failure.nothingChanged().uni()));
        }
    }

    Answers<EditOutcome> answers() {
        return new Answers<>(List.copyOf(answers.values()));
    }

    private Stream<Integer> unanswered() {
        return IntStream.range(0, edits.size()).boxed().filter(edit -> !answers.containsKey(edit));
    }

    private void answer(int edit, Uni<EditOutcome> answer) {
        answers.put(edit, answer);
    }
}

package dev.holdfast.feature.authoring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.feature.history.CommitView;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Three edits, named a, b and c after their branches, share a turn. */
class TurnProgressTest {
    private static final Sha SHA = new Sha("1".repeat(40));
    private static final EditOutcome MADE = EditOutcome.made(new EditResult(commit(), null, false));
    private static final EditOutcome NOT_MADE = new EditOutcome(null, "refused by the replica");
    private static final LinkFate LANDED = new LinkFate.Landed();
    private static final LinkFate OUTDATED = new LinkFate.Outdated();
    private static final LinkFate DENIED = new LinkFate.Refused(ErrorCode.REF_DENIED.because("No."));

    private final AtomicLong nanos = new AtomicLong();
    private final TurnProgress progress = new TurnProgress(
            Stream.of("a", "b", "c").map(TurnProgressTest::edit).toList(), nanos::get);

    @Test
    void editsThatWereBuiltOnARefusedOneAreTriedAgain() {
        round("abc", List.of(MADE, MADE, MADE), LANDED, DENIED, OUTDATED);
        round("c", List.of(MADE), LANDED);

        assertThat(answers()).containsExactly("made", "ref_denied", "made");
    }

    @Test
    void afterARefusalTheOtherEditsGoOneAtATime() {
        round("abc", List.of(MADE, MADE, MADE), DENIED, OUTDATED, OUTDATED);
        round("b", List.of(MADE), DENIED);
        round("c", List.of(MADE), LANDED);

        assertThat(answers()).containsExactly("ref_denied", "ref_denied", "made");
    }

    @Test
    void aRefusalThatWasJudgedOnATipWhichNeverLandedDoesNotCount() {
        round("abc", List.of(MADE, NOT_MADE, MADE), OUTDATED, DENIED);
        round("a", List.of(MADE), LANDED);
        round("b", List.of(NOT_MADE));
        round("c", List.of(MADE), LANDED);

        assertThat(answers()).containsExactly("made", "refused by the replica", "made");
    }

    @Test
    void anEditThatLandedOrMayHaveIsNeverTriedAgain() {
        LinkFate unknown = new LinkFate.Failed(Cause.TIMEOUT.because("No answer."));
        round("abc", List.of(MADE, MADE, MADE), OUTDATED, LANDED, unknown);
        round("a", List.of(MADE), LANDED);

        assertThat(answers()).containsExactly("made", "made", "timeout");
    }

    @Test
    void theOneEditThatSpoilsAPackIsFoundByTryingEachAlone() {
        Problem danger = ErrorCode.INVALID_ARGUMENT.because("The pack is refused.");
        progress.nextRound();
        progress.recordFailure(danger);
        round("a", List.of(MADE), LANDED);
        progress.nextRound();
        progress.recordFailure(danger);
        round("c", List.of(MADE), LANDED);

        assertThat(answers()).containsExactly("made", "invalid_argument", "made");
    }

    @Test
    void editsThatAreOvertakenForTooLongFailAndMayBeSentAgain() {
        round("abc", List.of());
        nanos.set(Duration.ofSeconds(21).toNanos());
        round("abc", List.of());

        assertThat(answers()).containsExactly("unavailable", "unavailable", "unavailable");
    }

    private void round(String expectedEdits, List<EditOutcome> outcomes, LinkFate... fates) {
        assertThat(progress.nextRound().stream()
                        .map(edit -> edit.branch().value())
                        .collect(Collectors.joining()))
                .isEqualTo(expectedEdits);
        progress.record(outcomes, List.of(fates));
    }

    private List<String> answers() {
        assertThat(progress.hasMore()).isFalse();
        return progress.answers().inOrder().stream()
                .map(answer -> answer.map(outcome -> Objects.toString(outcome.encodedRefusal(), "made"))
                        .onFailure()
                        .recoverWithItem(failure -> Problem.of(failure).code().label())
                        .await()
                        .indefinitely())
                .toList();
    }

    private static BranchEdit edit(String name) {
        return new BranchEdit(Caller.ADMIN, new RepositoryId(1), new RefName(name), null, null, null, null, List.of());
    }

    private static CommitView commit() {
        return new CommitView(SHA, List.of(), SHA, null, null, "", null, null, false);
    }
}

package dev.holdfast.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Unis;
import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.write.request.ObjectSource;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A write is offered to the nodes a, b and c in turn. A node that has no failure makes it. */
class FailoverTest {
    private static final Sha SHA = new Sha("1".repeat(40));
    private static final Write PUSH = new Write.ChangeRefs(
            List.of(new RefChange(new RefName("refs/heads/main"), null, SHA)),
            true,
            ObjectSource.NONE,
            "test",
            null,
            null);
    private static final Write PINS = new Write.KeepStoredPins(List.of(SHA), ObjectSource.NONE, null, null);
    private static final WriteResult MADE = new WriteResult(2, List.of(), Map.of());
    private final Problem unreachable =
            Cause.UNAVAILABLE.because("Refused.").nothingChanged().blaming(Blame.NODE);
    private final Problem silent = Cause.TIMEOUT.because("No answer.").blaming(Blame.NODE);

    private final List<String> asked = new ArrayList<>();

    @Test
    void aNodeThatIsUnreachableOrReachesNoMajorityIsPassedOver() {
        Problem noMajority = Cause.TIMEOUT.because("Too few replicas.").nothingChanged();

        assertThat(offer(PUSH, Map.of("a", unreachable, "b", noMajority))).isEqualTo(MADE);
        assertThat(asked).containsExactly("a", "b", "c");
    }

    @Test
    void refChangesThatASilentNodeMayHaveMadeAreNeverOfferedAgain() {
        assertThatThrownBy(() -> offer(PUSH, Map.of("a", silent)))
                .matches(Problem.is(ErrorCode.TIMEOUT))
                .hasMessageContaining("may or may not have been made");
        assertThat(asked).containsExactly("a");
    }

    @Test
    void pinsThatASilentNodeMayHaveMadeGoToTheNext() {
        assertThat(offer(PINS, Map.of("a", silent))).isEqualTo(MADE);
        assertThat(asked).containsExactly("a", "b");
    }

    @Test
    void aFailureThatAnotherNodeWouldNotMendIsPassedOnAtOnce() {
        for (Problem failure : List.of(
                Cause.RESOURCE_EXHAUSTED.because("Overloaded.").nothingChanged(),
                Cause.LEASE_HELD.because("Held.").nothingChanged(),
                Cause.CONTENDED.because("Overtaken.").nothingChanged(),
                Cause.CORRUPT.because("Damaged.").nothingChanged(),
                Cause.TIMEOUT.because("PostgreSQL did not confirm."),
                ErrorCode.REPOSITORY_NOT_FOUND.because("Gone.").nothingChanged())) {
            asked.clear();
            assertThatThrownBy(() -> offer(PINS, Map.of("a", failure))).isSameAs(failure);
            assertThat(asked).containsExactly("a");
        }
    }

    @Test
    void whenEveryNodeFailsTheMostTellingCauseIsGivenAndThisNodeIsNotBlamed() {
        assertThatThrownBy(() -> offer(PINS, Map.of("a", unreachable, "b", silent, "c", unreachable)))
                .matches(Problem.is(ErrorCode.TIMEOUT))
                .matches(failure -> !Problem.blamesNode(failure));
    }

    private WriteResult offer(Write write, Map<String, Problem> failures) {
        return PrimaryRouter.offerInTurn(
                        new Primary.Submit(new RepositoryId(1), write), List.of("a", "b", "c"), node -> {
                            asked.add(node);
                            return failures.containsKey(node)
                                    ? failures.get(node).uni()
                                    : Unis.just(MADE);
                        })
                .await()
                .indefinitely();
    }
}

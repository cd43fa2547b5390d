package dev.holdfast.write.commit;

import static org.assertj.core.api.Assertions.assertThat;
import dev.holdfast.model.ObjectType;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.Pin;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.store.pins.PinState;
import dev.holdfast.store.refs.RefLog;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult.PinResult;
import dev.holdfast.write.request.WriteResult.Refusal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class BatchDecisionTest {
    private static final Sha ONE = new Sha("1".repeat(40));
    private static final Sha TWO = new Sha("2".repeat(40));
    private static final Sha BLOB = new Sha("3".repeat(40));
    private static final Sha ABSENT = new Sha("4".repeat(40));
    private static final Sha IN_DOUBT = new Sha("5".repeat(40));

    @Test
    void ofTwoWritesFromOneValueTheFirstWinsAndTheSecondLearnsTheNewValue() {
        BatchDecision decision = decision(false);

        assertThat(update(decision, false, branch("main", ONE, TWO))).isEmpty();
        assertThat(update(decision, false, branch("main", ONE, null)))
                .singleElement()
                .returns(ErrorCode.REF_CONFLICT, Refusal::code)
                .returns(TWO, Refusal::actualSha);
        assertThat(changes(decision)).containsExactly(branch("main", ONE, TWO));
    }

    @Test
    void aRefusedAtomicWriteLeavesNoTraceForTheNext() {
        BatchDecision decision = decision(false);

        assertThat(update(decision, true, branch("main", ONE, TWO), branch("new", null, ABSENT)))
                .hasSize(1);
        assertThat(update(decision, false, branch("main", ONE, null), branch("blob", null, BLOB)))
                .hasSize(1);
        assertThat(changes(decision)).containsExactly(branch("main", ONE, null));
    }

    @Test
    void aRefCanGoBelowAnotherOnlyIfThatIsDeleted() {
        BatchDecision decision = decision(false);

        assertThat(update(decision, true, branch("main/x", null, ONE))).hasSize(1);
        assertThat(update(decision, true, branch("main/x", null, ONE), branch("main", ONE, null)))
                .isEmpty();
        assertThat(update(decision, true, branch("main", null, ONE))).hasSize(1);
    }

    @Test
    void aBranchThatBecomesTheDefaultCannotBeDeletedLaterInTheSameBatch() {
        BatchDecision decision = decision(new DefaultBranch("develop", false), false);

        assertThat(update(decision, true, branch("refused", null, ONE), branch("blob", null, BLOB)))
                .hasSize(1);
        assertThat(update(decision, true, branch("first", null, ONE))).isEmpty();
        assertThat(update(decision, true, branch("first", ONE, null)))
                .singleElement()
                .returns(ErrorCode.INVALID_STATE, Refusal::code);

        assertThat(decision.defaultBranch()).isEqualTo(new DefaultBranch("first", true));
    }

    @Test
    void aPinIsWrittenOnceAndNotAtAllIfItWasReleasedMeanwhile() {
        BatchDecision decision = decision(false, pending(ONE), pending(ABSENT));
        Write write = Write.keeping(List.of(ONE, TWO, ABSENT), null);

        assertThat(decision.decide(write).pins())
                .isEqualTo(Map.of(ONE, PinResult.WRITTEN, TWO, PinResult.NOT_WANTED, ABSENT, PinResult.COMMIT_MISSING));
        assertThat(decision.decide(write).pins()).containsEntry(ONE, PinResult.ALREADY_KEPT);
        assertThat(changes(decision)).containsExactly(new RefChange(RefName.keepAround(ONE), null, ONE));
    }

    @Test
    void aPinThatWasMadeAgainSinceTheIntentIsNotTakenForThatOwners() {
        Instant later = Instant.EPOCH.plusSeconds(1);
        BatchDecision decision = decision(
                false, new Pin(ONE, PinState.KEPT, List.of(), later), new Pin(TWO, PinState.PENDING, List.of(), later));

        assertThat(decision.decide(Write.keeping(List.of(ONE, TWO), null, Instant.EPOCH))
                        .pins())
                .isEqualTo(Map.of(ONE, PinResult.NOT_WANTED, TWO, PinResult.NOT_WANTED));
        assertThat(decision.decide(Write.keeping(List.of(ONE, TWO), null, later))
                        .pins())
                .isEqualTo(Map.of(ONE, PinResult.ALREADY_KEPT, TWO, PinResult.WRITTEN));
    }

    @Test
    void anObjectInDoubtIsAFailureAndNeverMissing() {
        BatchDecision decision = decision(false, pending(ONE), pending(IN_DOUBT));

        BatchDecision.Verdict verdict = decision.decide(Write.keeping(List.of(ONE, IN_DOUBT), null));

        assertThat(verdict.failure()).isNotNull();
        assertThat(verdict.pins()).isEqualTo(Map.of(ONE, PinResult.WRITTEN));
        assertThat(decision.missing).isEmpty();
    }

    @Test
    void onlyAPinWithNoOwnerLosesItsRef() {
        BatchDecision decision = decision(
                false,
                new Pin(ONE, PinState.KEPT, List.of(), Instant.EPOCH),
                new Pin(TWO, PinState.RELEASED, List.of(), Instant.EPOCH));

        decision.decide(Write.releasing(List.of(ONE, TWO)));

        assertThat(update(decision, false, new RefChange(RefName.keepAround(ONE), ONE, null)))
                .hasSize(1);
        assertThat(changes(decision)).containsExactly(new RefChange(RefName.keepAround(TWO), TWO, null));
    }

    @Test
    void aPauseStopsPinsAndNotBranches() {
        BatchDecision decision = decision(true, pending(ONE));

        assertThat(decision.decide(Write.keeping(List.of(ONE), null)).failure()).isNotNull();
        assertThat(update(decision, false, branch("main", ONE, TWO))).isEmpty();
        assertThat(changes(decision)).containsExactly(branch("main", ONE, TWO));
    }

    @Test
    void intentsThatComeWithTheirWriteCountOnlyForNewPinsAndBeforeAnyRelease() {
        BatchDecision decision = decision(false, pending(TWO));
        PinIntent intent = new PinIntent(List.of(ONE, TWO, ABSENT), new Ownership("review", "test", null), null);

        assertThat(decision.decide(Write.keepingNew(List.of(intent), 1)).pins().values())
                .containsOnly(PinResult.NOT_WANTED);
        assertThat(decision.decide(Write.keepingNew(List.of(intent), 0)).pins())
                .isEqualTo(Map.of(ONE, PinResult.WRITTEN, TWO, PinResult.NOT_WANTED, ABSENT, PinResult.COMMIT_MISSING));
        assertThat(decision.intents).containsExactly(intent.only(ONE::equals));
    }

    private static BatchDecision decision(boolean paused, Pin... pins) {
        return decision(new DefaultBranch("develop", true), paused, pins);
    }

    private static BatchDecision decision(DefaultBranch defaultBranch, boolean paused, Pin... pins) {
        return new BatchDecision(
                List.of(new RefsTable.Ref(new RefName("refs/heads/main"), ONE)),
                List.of(pins),
                Map.of(ONE, ObjectType.COMMIT, TWO, ObjectType.COMMIT, BLOB, ObjectType.BLOB),
                Map.of(IN_DOUBT, Cause.TIMEOUT.because("It is still being copied.")),
                paused,
                0,
                defaultBranch);
    }

    private static List<Refusal> update(BatchDecision decision, boolean atomic, RefChange... changes) {
        return decision.decide(Write.of(List.of(changes), atomic, null, "test")).refusals();
    }

    private static List<RefChange> changes(BatchDecision decision) {
        return decision.log.stream().map(RefLog.Entry::change).toList();
    }

    private static RefChange branch(String name, Sha from, Sha to) {
        return new RefChange(new RefName("refs/heads/" + name), from, to);
    }

    private static Pin pending(Sha sha) {
        return new Pin(sha, PinState.PENDING, List.of(), Instant.EPOCH);
    }
}

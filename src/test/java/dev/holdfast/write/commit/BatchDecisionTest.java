package dev.holdfast.write.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.model.ObjectType;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.model.Version;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.store.catalog.CatalogRows;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.Pin;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.store.pins.PinState;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.write.commit.BatchDecision.Verdict;
import dev.holdfast.write.prepare.PreparedBatch;
import dev.holdfast.write.request.ObjectSource;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult.PinResult;
import dev.holdfast.write.request.WriteResult.Refusal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;

/** The repository has one branch, {@code main}, at {@link #ONE}. */
class BatchDecisionTest {
    private static final Sha ONE = new Sha("1".repeat(40));
    private static final Sha TWO = new Sha("2".repeat(40));
    private static final Sha BLOB = new Sha("3".repeat(40));
    private static final Sha ABSENT = new Sha("4".repeat(40));
    private static final Sha IN_DOUBT = new Sha("5".repeat(40));

    private List<Pin> pins = List.of();
    private boolean paused;
    private boolean defaultBranchChosen = true;

    @Test
    void ofTwoWritesFromOneValueTheFirstWinsAndTheSecondLearnsTheNewValue() {
        BatchDecision decision = decide(each(branch("main", ONE, TWO)), each(branch("main", ONE, null)));

        assertThat(refusals(decision, 0)).isEmpty();
        assertThat(refusals(decision, 1))
                .singleElement()
                .returns(ErrorCode.REF_CONFLICT, Refusal::code)
                .returns(TWO, Refusal::actualSha);
        assertThat(decision.changes().refChanges()).containsExactly(branch("main", ONE, TWO));
        assertThat(decision.changes().after().generation()).isEqualTo(2);
    }

    @Test
    void aBatchThatChangesNoRefLeavesTheGeneration() {
        BatchDecision decision = decide(each(branch("main", ONE, ONE)), each(branch("main", TWO, ONE)));

        assertThat(decision.changes().raisesGeneration()).isFalse();
    }

    @Test
    void aRefusedAtomicWriteLeavesNoTraceForTheNext() {
        BatchDecision decision = decide(
                atomic(branch("main", ONE, TWO), branch("new", null, ABSENT)),
                each(branch("main", ONE, null), branch("blob", null, BLOB)));

        assertThat(refusals(decision, 0)).hasSize(1);
        assertThat(refusals(decision, 1)).hasSize(1);
        assertThat(decision.changes().refChanges()).containsExactly(branch("main", ONE, null));
    }

    @Test
    void aRefCanGoBelowAnotherOnlyIfThatIsDeleted() {
        BatchDecision decision = decide(
                atomic(branch("main/x", null, ONE)),
                atomic(branch("main/x", null, ONE), branch("main", ONE, null)),
                atomic(branch("main", null, ONE)));

        assertThat(decision.verdicts())
                .map(verdict -> verdict.refusals().size())
                .containsExactly(1, 0, 1);
    }

    @Test
    void aBranchThatBecomesTheDefaultCannotBeDeletedLaterInTheSameBatch() {
        defaultBranchChosen = false;
        BatchDecision decision = decide(
                atomic(branch("refused", null, ONE), branch("blob", null, BLOB)),
                atomic(branch("first", null, ONE)),
                atomic(branch("first", ONE, null)));

        assertThat(refusals(decision, 0)).hasSize(1);
        assertThat(refusals(decision, 1)).isEmpty();
        assertThat(refusals(decision, 2)).singleElement().returns(ErrorCode.INVALID_STATE, Refusal::code);
        assertThat(decision.changes().firstDefaultBranch()).isEqualTo("first");
    }

    @Test
    void aPinIsWrittenOnceAndNotAtAllIfItWasReleasedMeanwhile() {
        pins = List.of(pending(ONE), pending(ABSENT));
        BatchDecision decision = decide(keep(null, ONE, TWO, ABSENT), keep(null, ONE, TWO, ABSENT));

        assertThat(results(decision, 0))
                .isEqualTo(Map.of(ONE, PinResult.WRITTEN, TWO, PinResult.NOT_WANTED, ABSENT, PinResult.COMMIT_MISSING));
        assertThat(results(decision, 1)).containsEntry(ONE, PinResult.ALREADY_KEPT);
        assertThat(decision.changes().refChanges()).containsExactly(new RefChange(RefName.keepAround(ONE), null, ONE));
        assertThat(decision.changes().pins().kept()).containsExactly(ONE);
        assertThat(decision.changes().pins().missing()).containsExactly(ABSENT);
    }

    @Test
    void aPinThatWasMadeAgainSinceTheIntentIsNotTakenForThatOwners() {
        Instant later = Instant.EPOCH.plusSeconds(1);
        pins = List.of(new Pin(ONE, PinState.KEPT, List.of(), later), new Pin(TWO, PinState.PENDING, List.of(), later));
        BatchDecision decision = decide(keep(Instant.EPOCH, ONE, TWO), keep(later, ONE, TWO));

        assertThat(results(decision, 0)).isEqualTo(Map.of(ONE, PinResult.NOT_WANTED, TWO, PinResult.NOT_WANTED));
        assertThat(results(decision, 1)).isEqualTo(Map.of(ONE, PinResult.ALREADY_KEPT, TWO, PinResult.WRITTEN));
    }

    @Test
    void anObjectInDoubtIsAFailureAndNeverMissing() {
        pins = List.of(pending(ONE), pending(IN_DOUBT));
        BatchDecision decision = decide(keep(null, ONE, IN_DOUBT));

        assertThat(decision.verdicts().get(0).failure()).isNotNull();
        assertThat(results(decision, 0)).isEqualTo(Map.of(ONE, PinResult.WRITTEN));
        assertThat(decision.changes().pins().missing()).isEmpty();
    }

    @Test
    void onlyAPinWithNoOwnerLosesItsRef() {
        pins = List.of(
                new Pin(ONE, PinState.KEPT, List.of(), Instant.EPOCH),
                new Pin(TWO, PinState.RELEASED, List.of(), Instant.EPOCH));
        BatchDecision decision = decide(new Write.ReleasePins(List.of(ONE, TWO), null));

        assertThat(decision.changes().refChanges()).containsExactly(new RefChange(RefName.keepAround(TWO), TWO, null));
    }

    @Test
    void aPauseStopsPinsAndNotBranches() {
        pins = List.of(pending(ONE));
        paused = true;
        BatchDecision decision = decide(keep(null, ONE), each(branch("main", ONE, TWO)));

        assertThat(decision.verdicts())
                .map(Verdict::failure)
                .map(Objects::nonNull)
                .containsExactly(true, false);
        assertThat(refusals(decision, 1)).isEmpty();
        assertThat(decision.changes().refChanges()).containsExactly(branch("main", ONE, TWO));
    }

    @Test
    void intentsThatComeWithTheirWriteCountOnlyForNewPinsAndBeforeAnyRelease() {
        pins = List.of(pending(TWO));
        PinIntent intent =
                new PinIntent(List.of(ONE, TWO, ABSENT), new Ownership("review", "test", null), null, "reviewer");
        BatchDecision decision =
                decide(new Write.KeepNewPins(List.of(intent), 1), new Write.KeepNewPins(List.of(intent), 0));

        assertThat(results(decision, 0).values()).containsOnly(PinResult.NOT_WANTED);
        assertThat(results(decision, 1))
                .isEqualTo(Map.of(ONE, PinResult.WRITTEN, TWO, PinResult.NOT_WANTED, ABSENT, PinResult.COMMIT_MISSING));
        assertThat(decision.changes().pins().created()).containsExactly(intent.only(ONE::equals));
    }

    private BatchDecision decide(Write... writes) {
        Repository repository =
                CatalogRows.repository(new RepositoryId(1), new Version(1, 1), "develop", defaultBranchChosen, 1);
        return BatchDecision.of(
                new BatchDecision.Facts(
                        repository,
                        paused,
                        List.of(new RefsTable.Ref(new RefName("refs/heads/main"), ONE)),
                        pins,
                        List.of()),
                new PreparedBatch(
                        new Placement(repository, List.of()),
                        List.of("a"),
                        Map.of(ONE, ObjectType.COMMIT, TWO, ObjectType.COMMIT, BLOB, ObjectType.BLOB),
                        Map.of(IN_DOUBT, Cause.TIMEOUT.because("It is still being copied."))),
                List.of(writes));
    }

    private static Write each(RefChange... changes) {
        return new Write.ChangeRefs(List.of(changes), false, ObjectSource.NONE, "test", null, null);
    }

    private static Write atomic(RefChange... changes) {
        return new Write.ChangeRefs(List.of(changes), true, ObjectSource.NONE, "test", null, null);
    }

    private static Write keep(Instant storedAt, Sha... shas) {
        return new Write.KeepStoredPins(List.of(shas), ObjectSource.NONE, storedAt, null);
    }

    private static List<Refusal> refusals(BatchDecision decision, int write) {
        return decision.verdicts().get(write).refusals();
    }

    private static Map<Sha, PinResult> results(BatchDecision decision, int write) {
        return decision.verdicts().get(write).pins();
    }

    private static RefChange branch(String name, Sha from, Sha to) {
        return new RefChange(new RefName("refs/heads/" + name), from, to);
    }

    private static Pin pending(Sha sha) {
        return new Pin(sha, PinState.PENDING, List.of(), Instant.EPOCH);
    }
}

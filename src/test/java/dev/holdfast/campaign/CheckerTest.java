package dev.holdfast.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each history's calls follow one another without overlap. */
class CheckerTest {
    private static final String NONE = Call.NO_REF;

    private final List<Call> history = new ArrayList<>();

    @Test
    void aWriteOfUnknownOutcomeMayLandLateOrNever() {
        add(Kind.PUSH, "main", NONE, "a", Result.UNKNOWN);
        add(Kind.READ_REF, "main", "", NONE, Result.OK);
        add(Kind.READ_REF, "main", "", "a", Result.OK);
        add(Kind.PUSH, "main", "a", "b", Result.UNKNOWN);
        add(Kind.PUSH, "main", "a", "c", Result.OK);
        assertBroken();
    }

    @Test
    void twoWritesOverOneValueBreakFenced() {
        add(Kind.PUSH, "main", NONE, "a", Result.UNKNOWN);
        add(Kind.PUSH, "main", NONE, "b", Result.OK);
        add(Kind.READ_REF, "main", "", "a", Result.OK);
        assertBroken("Fenced");
    }

    @Test
    void anOlderValueAfterAnAcknowledgementBreaksFresh() {
        add(Kind.PUSH, "main", NONE, "a", Result.OK);
        add(Kind.PUSH, "main", "a", "b", Result.OK);
        add(Kind.READ_REF, "main", "", "a", Result.OK);
        assertBroken("Fresh");
    }

    @Test
    void aRefusedWriteThatShowsBreaksHonest() {
        add(Kind.PUSH, "main", NONE, "a", Result.REFUSED);
        add(Kind.READ_REF, "main", "", "a", Result.OK);
        assertBroken("Honest");
    }

    @Test
    void losingThePendingPinOfABranchsCommitBreaksKept() {
        pinAndLetGo();
        add(Kind.READ_COMMIT, "", "", "a", Result.NO_COMMIT);
        assertBroken("Kept");
    }

    @Test
    void aReleasedCommitMayGo() {
        pinAndLetGo();
        add(Kind.RELEASE, "owner", "", "", Result.UNKNOWN);
        add(Kind.READ_COMMIT, "", "", "a", Result.NO_COMMIT);
        assertBroken();
    }

    @Test
    void losingACommitWithoutAShortGraceBreaksGrace() {
        add(Kind.PUSH, "main", NONE, "a", Result.OK);
        add(Kind.PUSH, "main", "a", "b", Result.OK);
        add(Kind.READ_COMMIT, "", "", "a", Result.NO_COMMIT);
        assertBroken("Grace");
    }

    @Test
    void anAcknowledgementWhileTwoNodesAreStoppedBreaksDurable() {
        history.add(new Call(Kind.MINORITY, 0, "", "", "", Result.OK, "", 0, 100));
        add(Kind.PUSH, "main", NONE, "a", Result.OK);
        assertBroken("Durable");
    }

    @Test
    void twinsThatDifferBreakWholeAndAnIdGivenTwiceBreaksIdentity() {
        add(Kind.READ_TWINS, "main", "a", "b", Result.OK);
        add(Kind.CREATE, "one", "", "", Result.OK);
        add(Kind.CREATE, "two", "", "", Result.OK);
        assertBroken("Whole", "Identity");
    }

    @Test
    void aCommitThatIsCalledMissingWhileAFileIsDamagedBreaksSound() {
        add(Kind.PUSH, "main", NONE, "a", Result.OK);
        add(Kind.READ_COMMIT, "", "", "a", Result.NO_COMMIT);
        history.add(new Call(Kind.DAMAGE, 1, "node", "", "", Result.OK, "", 0, 100));
        assertBroken("Sound");
    }

    @Test
    void damageThatHasHealedOrIsElsewhereIsNotBlamed() {
        add(Kind.DAMAGE, "node", "", "", Result.OK);
        add(Kind.PUSH, "main", NONE, "a", Result.OK);
        add(Kind.READ_COMMIT, "", "", "a", Result.NO_COMMIT);
        history.add(new Call(Kind.DAMAGE, 2, "node", "", "", Result.OK, "", 0, 100));
        assertBroken("Honest");
    }

    @Test
    void garbledContentAndDamageThatIsLeftBreakSound() {
        add(Kind.READ_COMMIT, "", "", "a", Result.GARBLED);
        add(Kind.DAMAGE_LEFT, "node", "", "", Result.OK);
        assertBroken("Sound", "Sound");
    }

    @Test
    void aCommitThatIsSentAgainMayLandOnce() {
        add(Kind.SEND, "key", "504", "", Result.UNKNOWN);
        add(Kind.SEND, "key", "201", "answer", Result.OK);
        add(Kind.SEND, "key", "503", "", Result.REFUSED);
        add(Kind.SEND, "key", "201", "answer", Result.OK);
        add(Kind.COMMIT, "key", "", "a", Result.OK);
        landed("key", "a");
        assertBroken();
    }

    @Test
    void anotherAnswerOrARefusalAfterAnAcknowledgementBreaksOnce() {
        add(Kind.SEND, "fork", "201", "answer", Result.OK);
        add(Kind.SEND, "fork", "201", "another", Result.OK);
        add(Kind.SEND, "transaction", "200", "answer", Result.OK);
        add(Kind.SEND, "transaction", "409", "", Result.REFUSED);
        assertBroken("Once", "Once");
    }

    @ParameterizedTest
    @EnumSource(names = {"COMMIT", "MERGE"})
    void landingTwiceOrAsAnotherCommitBreaksOnce(Kind write) {
        add(write, "twice", "", "b", Result.OK);
        landed("twice", "a");
        landed("twice", "b");
        add(write, "other", "", "c", Result.OK);
        landed("other", "d");
        assertBroken("Once", "Once");
    }

    @ParameterizedTest
    @EnumSource(names = {"COMMIT", "MERGE"})
    void anAcknowledgedCommitThatTheJournalLacksBreaksDurable(Kind write) {
        add(write, "lost", "", "a", Result.OK);
        add(write, "unknown", "", "", Result.UNKNOWN);
        add(write, "kept", "", "b", Result.OK);
        landed("kept", "b");
        assertBroken("Durable");
    }

    @Test
    void aRefusedMergeThatLandsOrMissesItsSourceBreaksHonest() {
        add(Kind.MERGE, "refused", "squash", "", Result.REFUSED);
        landed("refused", "a");
        add(Kind.MERGE, "sourceless", "merge", "", Result.NO_COMMIT);
        assertBroken("Honest", "Honest");
    }

    @Test
    void aMergeThatUndoesAnotherCommitBreaksWhole() {
        add(Kind.MERGE, "key", "merge", "a", Result.OK);
        add(Kind.JOURNAL_ENTRY, "key", Contents.blobId("older") + " " + Contents.blobId("key"), "a", Result.OK);
        assertBroken("Whole");
    }

    @Test
    void aRuleBindsOnlyWhatBeginsAfterIt() {
        add(Kind.PUSH, "trunk", NONE, "a", Result.OK);
        add(Kind.PUSH, "trunk", "a", "b", Result.OK);
        add(Kind.RULE, "trunk", "", "", Result.OK);
        add(Kind.FORCE, "trunk", "b", "c", Result.REFUSED);
        add(Kind.FORCE, "trunk", "b", NONE, Result.UNKNOWN);
        add(Kind.FAST_FORWARD, "trunk", "b", "d", Result.OK);
        add(Kind.READ_REF, "trunk", "", "d", Result.OK);
        assertBroken();
    }

    @Test
    void forcingOrDeletingAProtectedRefBreaksThePolicy() {
        protectTrunk();
        add(Kind.FORCE, "trunk", "a", "b", Result.OK);
        add(Kind.FORCE, "trunk", "b", NONE, Result.OK);
        assertBroken("Policy", "Policy");
    }

    @Test
    void aDeletionOfUnknownOutcomeThatShowsBreaksThePolicy() {
        protectTrunk();
        add(Kind.FORCE, "trunk", "a", NONE, Result.UNKNOWN);
        add(Kind.READ_REF, "trunk", "", NONE, Result.OK);
        assertBroken("Policy", "Fresh");
    }

    @Test
    void aFastForwardPastAnotherWriteBreaksThePolicy() {
        protectTrunk();
        add(Kind.PUSH, "trunk", "a", "b", Result.OK);
        add(Kind.FAST_FORWARD, "trunk", "a", "c", Result.OK);
        assertBroken("Policy");
    }

    @Test
    void denyingAFastForwardBreaksThePolicy() {
        protectTrunk();
        history.add(new Call(Kind.PUSH, 1, "trunk", "a", "b", Result.REFUSED, "trunk is protected", 100, 101));
        assertBroken("Policy");
    }

    @Test
    void aDeliveryMayFailOrBeRepeatedLate() {
        deliver(1, Result.REFUSED);
        deliver(1, Result.OK);
        deliver(2, Result.OK);
        deliver(1, Result.OK);
        deliver(3, Result.OK);
        readFeedOfTwoEvents();
        assertBroken();
    }

    @Test
    void anEventThatIsPassedOverAfterAFailureBreaksTheWebhook() {
        deliver(1, Result.REFUSED);
        deliver(2, Result.OK);
        readFeedOfTwoEvents();
        assertFound("an event was never delivered");
    }

    @Test
    void firstDeliveriesOutOfOrderOrWithOtherContentBreakTheWebhook() {
        deliver(2, Result.OK);
        deliver(1, Result.OK);
        add(Kind.DELIVERY, "hook", "another digest", "2", Result.OK);
        readFeedOfTwoEvents();
        assertFound("an event first came after a later one", "a delivery is none of the feed's matching events");
    }

    @Test
    void theFeedHasAnEventForEachWriteThatWasMadeAndNoOther() {
        add(Kind.PUSH, "main", NONE, "1", Result.OK);
        add(Kind.PUSH, "main", "1", "2", Result.REFUSED);
        add(Kind.PUSH, "main", "1", "3", Result.OK);
        deliver(1, Result.OK);
        deliver(2, Result.OK);
        readFeedOfTwoEvents();
        assertFound("a write that was refused has an event", "an acknowledged write has no event");
    }

    @Test
    void anUndeletedRepositoryOnTooFewDisksBreaksDurable() {
        add(Kind.COPIES, "", "", "2", Result.OK);
        add(Kind.COPIES, "", "", "0", Result.OK);
        assertBroken("Durable");
    }

    @Test
    void aRepositoryMayBeMissingOnlyWhileItIsDeleted() {
        add(Kind.DELETE, "", "", "", Result.OK);
        add(Kind.READ_REF, "main", "", NONE, Result.NO_REPOSITORY);
        add(Kind.UNDELETE, "", "", "", Result.OK);
        add(Kind.READ_REF, "main", "", NONE, Result.OK);
        assertBroken();
        add(Kind.READ_REF, "main", "", NONE, Result.NO_REPOSITORY);
        assertBroken("Honest");
    }

    @Test
    void aDeletedRepositoryThatAnswersBreaksIdentityAsDoesAnUndonePurge() {
        add(Kind.DELETE, "", "", "", Result.OK);
        add(Kind.READ_REF, "main", "", NONE, Result.OK);
        add(Kind.PURGE, "", "", "", Result.OK);
        add(Kind.UNDELETE, "", "", "", Result.OK);
        assertBroken("Identity", "Identity");
    }

    @Test
    void aForkHasWhatItsRefsReachAndNothingElse() {
        add(Kind.READ_INHERITED, "", "", "a", Result.NO_COMMIT);
        add(Kind.READ_FOREIGN, "", "", "b", Result.OK);
        assertBroken("Whole", "Identity");
    }

    private void pinAndLetGo() {
        add(Kind.PUSH, "main", NONE, "a", Result.OK);
        add(Kind.PIN, "owner", "", "a", Result.PROMISED);
        add(Kind.PUSH, "main", "a", "b", Result.OK);
        add(Kind.HOUSEKEEP, "", "", "0", Result.OK);
    }

    private void landed(String key, String sha) {
        add(Kind.JOURNAL_ENTRY, key, Contents.blobId(key), sha, Result.OK);
    }

    private void protectTrunk() {
        add(Kind.PUSH, "trunk", NONE, "a", Result.OK);
        add(Kind.RULE, "trunk", "", "", Result.OK);
    }

    private void deliver(int event, Result result) {
        add(Kind.DELIVERY, "hook", "digest " + event, Integer.toString(event), result);
    }

    private void readFeedOfTwoEvents() {
        List.of("1", "2")
                .forEach(id -> history.add(Call.note(Kind.EVENT, 1, "hook", "digest " + id, id, "main=" + id)));
        add(Kind.FEED_READ, "hook", "0", "2", Result.OK);
    }

    private void assertFound(String... findings) {
        assertThat(new Checker(history).violations())
                .extracting(Violation::finding)
                .containsExactly(findings);
    }

    private void add(Kind kind, String subject, String from, String value, Result result) {
        history.add(new Call(kind, 1, subject, from, value, result, "", 2L * history.size(), 2L * history.size() + 1));
    }

    private void assertBroken(String... promises) {
        assertThat(new Checker(history).violations())
                .extracting(Violation::promise)
                .containsExactly(promises);
    }
}

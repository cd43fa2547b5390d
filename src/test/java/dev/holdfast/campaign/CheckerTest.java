package dev.holdfast.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Each history's calls follow one another without overlap. */
class CheckerTest {
    private static final String NONE = Call.NO_REF;

    private final List<Call> history = new ArrayList<>();

    @Test
    void aWriteOfUnknownOutcomeMayLandLateOrNever() {
        add(Kind.WRITE, "main", NONE, "a", Result.UNKNOWN);
        add(Kind.READ_REF, "main", "", NONE, Result.OK);
        add(Kind.READ_REF, "main", "", "a", Result.OK);
        add(Kind.WRITE, "main", "a", "b", Result.UNKNOWN);
        add(Kind.WRITE, "main", "a", "c", Result.OK);
        assertBroken();
    }

    @Test
    void twoWritesOverOneValueBreakFenced() {
        add(Kind.WRITE, "main", NONE, "a", Result.UNKNOWN);
        add(Kind.WRITE, "main", NONE, "b", Result.OK);
        add(Kind.READ_REF, "main", "", "a", Result.OK);
        assertBroken("Fenced");
    }

    @Test
    void anOlderValueAfterAnAcknowledgementBreaksFresh() {
        add(Kind.WRITE, "main", NONE, "a", Result.OK);
        add(Kind.WRITE, "main", "a", "b", Result.OK);
        add(Kind.READ_REF, "main", "", "a", Result.OK);
        assertBroken("Fresh");
    }

    @Test
    void aRefusedWriteThatShowsBreaksHonest() {
        add(Kind.WRITE, "main", NONE, "a", Result.REFUSED);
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
        add(Kind.WRITE, "main", NONE, "a", Result.OK);
        add(Kind.WRITE, "main", "a", "b", Result.OK);
        add(Kind.READ_COMMIT, "", "", "a", Result.NO_COMMIT);
        assertBroken("Grace");
    }

    @Test
    void anAcknowledgementWhileTwoNodesAreStoppedBreaksDurable() {
        history.add(new Call(Kind.MINORITY, 0, "", "", "", Result.OK, "", 0, 100));
        add(Kind.WRITE, "main", NONE, "a", Result.OK);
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
        add(Kind.WRITE, "main", NONE, "a", Result.OK);
        add(Kind.READ_COMMIT, "", "", "a", Result.NO_COMMIT);
        history.add(new Call(Kind.DAMAGE, 1, "node", "", "", Result.OK, "", 0, 100));
        assertBroken("Sound");
    }

    @Test
    void damageThatHasHealedOrIsElsewhereIsNotBlamed() {
        add(Kind.DAMAGE, "node", "", "", Result.OK);
        add(Kind.WRITE, "main", NONE, "a", Result.OK);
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
        add(Kind.COMMIT, "key", "", "", Result.UNKNOWN);
        add(Kind.COMMIT, "key", "", "a", Result.OK);
        add(Kind.COMMIT, "key", "", "a", Result.OK);
        add(Kind.JOURNAL_ENTRY, "key", "", "a", Result.OK);
        assertBroken();
    }

    @Test
    void aCommitThatLandsTwiceOrGetsAnotherAnswerBreaksOnce() {
        add(Kind.COMMIT, "twice", "", "", Result.UNKNOWN);
        add(Kind.COMMIT, "twice", "", "b", Result.OK);
        add(Kind.JOURNAL_ENTRY, "twice", "", "a", Result.OK);
        add(Kind.JOURNAL_ENTRY, "twice", "", "b", Result.OK);
        add(Kind.COMMIT, "other", "", "c", Result.OK);
        add(Kind.JOURNAL_ENTRY, "other", "", "d", Result.OK);
        assertBroken("Once", "Once");
    }

    @Test
    void anAcknowledgedCommitThatTheJournalLacksBreaksDurable() {
        add(Kind.COMMIT, "lost", "", "a", Result.OK);
        add(Kind.COMMIT, "kept", "", "b", Result.OK);
        add(Kind.JOURNAL_ENTRY, "kept", "", "b", Result.OK);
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
        add(Kind.WRITE, "main", NONE, "a", Result.OK);
        add(Kind.PIN, "owner", "", "a", Result.PROMISED);
        add(Kind.WRITE, "main", "a", "b", Result.OK);
        add(Kind.HOUSEKEEP, "", "", "0", Result.OK);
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

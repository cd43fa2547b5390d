package dev.holdfast.feature.keeparound;

import dev.holdfast.feature.keeparound.PinOutcome.Kind;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.write.request.ObjectSource;
import dev.holdfast.write.request.Write;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Pins commits for a record that Holdfast stores itself, such as a note. The intents are stored in the record's own transaction and
 * never again. So a record that is deleted while its refs are being written leaves no pin behind.
 */
@Singleton
public class BoundPins {
    private final IntentStore intentStore;
    private final PinWriter writer;
    private final PinDeferrals deferrals;
    private final KeepAroundReport report;

    BoundPins(IntentStore intentStore, PinWriter writer, PinDeferrals deferrals, KeepAroundReport report) {
        this.intentStore = intentStore;
        this.writer = writer;
        this.deferrals = deferrals;
        this.report = report;
    }

    /** Stores intents that share one source and name no fork. Pass the result to {@link #writeRefs} after the transaction commits. */
    public Uni<StoredIntents> store(Sql transaction, RepositoryId id, List<PinIntent> intents) {
        return intentStore.storeBound(transaction, id, intents);
    }

    /** Tries the write once, and never fails. A pin that has been released meanwhile has no result. */
    public Uni<List<KeepAroundResult>> writeRefs(StoredIntents stored, long deadline) {
        Write.KeepStoredPins write =
                new Write.KeepStoredPins(stored.pendingShas(), ObjectSource.NONE, null, stored.pendingActors());
        return writer.writePending(stored, write, deadline)
                .onFailure()
                .recoverWithUni(e -> deferrals.deferBound(stored.id(), stored.pendingIntents(), Problem.of(e)))
                .onFailure()
                .recoverWithItem(e -> PinOutcome.all(stored.pending(), outcomeWithoutDeferral(Problem.of(e))))
                .map(ofPending -> results(stored, stored.withAlreadyKept(ofPending)));
    }

    private List<KeepAroundResult> results(StoredIntents stored, Map<Sha, PinOutcome> outcomes) {
        String source = stored.intents().get(0).ownership().source();
        report.answered(KeepAroundReport.named(stored.id()), source, outcomes);
        Stream<Sha> shas = PinIntent.shasOf(stored.intents()).stream().filter(outcomes::containsKey);
        return KeepAroundResult.of(stored.id(), null, shas.toList(), outcomes);
    }

    /** A job was stored with the intents, so the pins are pending even if the failure of their write cannot be recorded. */
    private static PinOutcome outcomeWithoutDeferral(Problem problem) {
        return problem.code() == ErrorCode.REPOSITORY_NOT_FOUND
                ? PinOutcome.of(Kind.REPOSITORY_MISSING)
                : new PinOutcome(Kind.PENDING, Cause.of(problem), null);
    }
}

package dev.holdfast.write.commit;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.Sha;
import dev.holdfast.model.Version;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.pins.Pin;
import dev.holdfast.store.refs.RefLog;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.write.prepare.PreparedBatch;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult;
import dev.holdfast.write.request.WriteResult.PinResult;
import dev.holdfast.write.request.WriteResult.Refusal;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Which changes of a batch are made, and what each write is told. Deciding is pure: it reads and writes nothing. The writes are
 * taken in order, and each sees the effect of those before it. The refusal of one write never affects another.
 *
 * @param verdicts one for each write, in order
 */
record BatchDecision(ChangeSet changes, List<Verdict> verdicts) {
    /**
     * The state that a batch is decided on.
     *
     * @param refs at least the refs that the batch names, and those whose names could clash with them
     * @param pins at least the pins of the commits that the batch names
     */
    record Facts(Repository repository, boolean keepAroundPaused, List<RefsTable.Ref> refs, List<Pin> pins) {}

    /** What one write is told. If it has a failure, some of its pins may have been written all the same. */
    record Verdict(
            List<Refusal> refusals,
            Map<Sha, PinResult> pins,
            @Nullable Problem failure) {
        Uni<WriteResult> answer(long generation) {
            return failure == null ? just(new WriteResult(generation, refusals, pins)) : failure.uni();
        }
    }

    static BatchDecision of(Facts facts, PreparedBatch prepared, List<Write> writes) {
        List<RefLog.Entry> log = new ArrayList<>();
        PinDecider pins = new PinDecider(facts, prepared, log);
        RefDecider refs = new RefDecider(facts, prepared, pins, log);
        List<Verdict> verdicts = new ArrayList<>();
        for (Write write : writes) {
            // An object in doubt must never be reported as missing, so its write fails.
            Problem doubt = write.neededObjects().stream()
                    .map(prepared.doubtful()::get)
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElse(null);
            if (write instanceof Write.ChangeRefs change) {
                verdicts.add(new Verdict(doubt == null ? refs.decide(change) : List.of(), Map.of(), doubt));
            } else if (facts.keepAroundPaused()) {
                verdicts.add(new Verdict(List.of(), Map.of(), KeepAroundMode.pausedProblem()));
            } else {
                verdicts.add(new Verdict(List.of(), pins.decide((Write.OfPins) write), doubt));
            }
        }
        Repository before = facts.repository();
        Version after = log.isEmpty() ? before.version() : before.version().next();
        String branch = before.defaultBranchChosen() ? null : refs.chosenDefaultBranch();
        ChangeSet changes = new ChangeSet(before, after, List.copyOf(log), pins.changes(), branch, prepared.nodes());
        return new BatchDecision(changes, List.copyOf(verdicts));
    }
}

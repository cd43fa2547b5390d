package dev.holdfast.write.commit;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.Sha;
import dev.holdfast.model.Version;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.pins.Pin;
import dev.holdfast.store.receipts.IdempotencyKey;
import dev.holdfast.store.receipts.Receipt;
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
import java.util.stream.Stream;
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
     * @param takenKeys the stored idempotency keys that clash with those of the batch
     */
    record Facts(
            Repository repository,
            boolean keepAroundPaused,
            List<RefsTable.Ref> refs,
            List<Pin> pins,
            List<IdempotencyKey> takenKeys) {}

    /** What one write is told. If it has a failure, some of its pins may have been written all the same. */
    record Verdict(
            List<Refusal> refusals,
            Map<Sha, PinResult> pins,
            @Nullable Problem failure) {
        static Verdict failed(Problem failure) {
            return new Verdict(List.of(), Map.of(), failure);
        }

        Uni<WriteResult> answer(long generation) {
            return failure == null ? just(new WriteResult(generation, refusals, pins)) : failure.uni();
        }
    }

    static BatchDecision of(Facts facts, PreparedBatch prepared, List<Write> writes) {
        List<RefLog.Entry> log = new ArrayList<>();
        PinDecider pins = new PinDecider(facts, prepared, log);
        RefDecider refs = new RefDecider(facts, prepared, pins, log);
        List<Verdict> verdicts = new ArrayList<>();
        List<Receipt> receipts = new ArrayList<>();
        for (Write write : writes) {
            // An object in doubt must never be reported as missing, so its write fails.
            Problem doubt = write.neededObjects().stream()
                    .map(prepared.doubtful()::get)
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElse(null);
            if (write instanceof Write.ChangeRefs change) {
                verdicts.add(doubt == null ? decideOnce(change, refs, facts, receipts) : Verdict.failed(doubt));
            } else if (facts.keepAroundPaused()) {
                verdicts.add(Verdict.failed(KeepAroundMode.pausedProblem()));
            } else {
                verdicts.add(new Verdict(List.of(), pins.decide((Write.OfPins) write), doubt));
            }
        }
        Repository before = facts.repository();
        Version after = log.isEmpty() ? before.version() : before.version().next();
        String branch = before.defaultBranchChosen() ? null : refs.chosenDefaultBranch();
        ChangeSet changes = new ChangeSet(
                before, after, List.copyOf(log), pins.changes(), branch, prepared.nodes(), List.copyOf(receipts));
        return new BatchDecision(changes, List.copyOf(verdicts));
    }

    /** Keeps the Once promise: a write whose key is stored, or was taken earlier in the batch, fails. Adds to {@code receipts}. */
    private static Verdict decideOnce(Write.ChangeRefs write, RefDecider refs, Facts facts, List<Receipt> receipts) {
        Receipt receipt = write.receipt();
        Stream<IdempotencyKey> taken =
                Stream.concat(facts.takenKeys().stream(), receipts.stream().map(Receipt::key));
        if (receipt != null && taken.anyMatch(receipt.key()::clashesWith)) {
            return Verdict.failed(IdempotencyKey.reused());
        }
        List<Refusal> refusals = refs.decide(write);
        if (receipt != null && refusals.isEmpty()) {
            receipts.add(receipt);
        }
        return new Verdict(refusals, Map.of(), null);
    }
}

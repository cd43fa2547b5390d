package dev.holdfast.feature.history.compare;

import dev.holdfast.disk.graph.AheadBehind;
import dev.holdfast.disk.graph.History;
import dev.holdfast.disk.graph.MergeBases;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.feature.history.diff.DiffStat;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.List;
import org.eclipse.jgit.lib.ObjectId;

/** Compares two commits on a replica. */
@Singleton
public class CompareHandler implements Storage.TransferHandler<CompareHandler.Compare> {
    private final ReadRunner reads;

    CompareHandler(ReadRunner reads) {
        this.reads = reads;
    }

    /** {@code stats} asks for the totals of the changes too. */
    @Storage.WireName("Compare")
    public record Compare(ReplicaTarget target, Sha base, Sha head, boolean stats) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(Compare transfer, Multi<Buffer> input) {
        return reads.answer(transfer.target(), input, read -> {
            Comparison comparison = ancestry(read, transfer.base(), transfer.head());
            return transfer.stats() ? withTotals(read, comparison) : comparison;
        });
    }

    private static Comparison ancestry(ReadContext read, Sha baseSha, Sha headSha) throws IOException {
        History history = read.history();
        int base = read.commit(baseSha);
        int head = read.commit(headSha);
        List<Integer> mergeBases = MergeBases.of(history, base, head);
        Sha mergeBase = mergeBases.isEmpty() ? null : Sha.of(history.id(mergeBases.get(0)));
        AheadBehind.Counts counts =
                AheadBehind.of(history, read.memory(), base, List.of(head)).get(0);
        return new Comparison(baseSha, headSha, mergeBase, counts.ahead(), counts.behind(), null, null, null);
    }

    /** A diff that is too large or too slow leaves the totals out, since the rest of the comparison is still of use. */
    private static Comparison withTotals(ReadContext read, Comparison comparison) throws IOException {
        Sha mergeBase = comparison.mergeBase();
        try {
            ObjectId from = mergeBase == null ? null : read.tree(mergeBase);
            return comparison.with(DiffStat.between(read, from, read.tree(comparison.headSha())));
        } catch (Problem problem) {
            boolean pastLimits = problem.code() == ErrorCode.TOO_LARGE || problem.code() == ErrorCode.TIMEOUT;
            if (pastLimits && problem.blame() == Blame.REQUEST) {
                return comparison;
            }
            throw problem;
        }
    }
}

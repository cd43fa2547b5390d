package dev.holdfast.feature.history.branches;

import dev.holdfast.disk.graph.AheadBehind;
import dev.holdfast.feature.history.CommitView;
import dev.holdfast.feature.history.PageBudget;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.store.refs.RefsTable;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Describes a page of branches on a replica: their commits, and how far each is from one other commit. */
@Singleton
public class BranchHandler implements Storage.TransferHandler<BranchHandler.ReadBranches> {
    private final ReadRunner reads;

    BranchHandler(ReadRunner reads) {
        this.reads = reads;
    }

    @Storage.WireName("ReadBranches")
    public record ReadBranches(
            ReplicaTarget target,
            List<RefsTable.Ref> refs,
            @Nullable Sha compareTo) implements Storage.Transfer {}

    /** The branches in the order of the refs, as far as the {@link PageBudget} goes. */
    public record FoundBranches(List<BranchView> branches) {}

    @Override
    public Uni<Multi<Buffer>> open(ReadBranches transfer, Multi<Buffer> input) {
        return reads.answer(transfer.target(), input, read -> {
            List<BranchView> branches = describe(read, transfer.refs());
            Sha base = transfer.compareTo();
            return new FoundBranches(base == null ? branches : withCounts(read, branches, base));
        });
    }

    private static List<BranchView> describe(ReadContext read, List<RefsTable.Ref> refs) throws IOException {
        List<BranchView> branches = new ArrayList<>();
        PageBudget budget = new PageBudget(read.memory());
        Set<Sha> pruned = read.absent(refs.stream().map(RefsTable.Ref::sha).toList());
        for (Iterator<RefsTable.Ref> rest = refs.iterator(); rest.hasNext() && !budget.isSpent(); ) {
            RefsTable.Ref ref = rest.next();
            String name = RefKind.BRANCH.shortName(ref);
            CommitView commit = pruned.contains(ref.sha())
                    ? null
                    : CommitView.read(read.reader(), ref.sha().objectId());
            budget.spend(name.length() + (commit == null ? 0 : commit.size()));
            branches.add(new BranchView(name, ref.sha(), commit, null, null));
        }
        return branches;
    }

    private static List<BranchView> withCounts(ReadContext read, List<BranchView> branches, Sha base)
            throws IOException {
        List<Integer> tips = new ArrayList<>();
        for (BranchView branch : branches) {
            if (branch.commit() != null) {
                tips.add(read.history().commit(branch.sha().objectId()));
            }
        }
        Iterator<AheadBehind.Counts> counts = AheadBehind.of(read.history(), read.memory(), read.commit(base), tips)
                .iterator();
        return branches.stream()
                .map(branch -> branch.commit() == null ? branch : branch.with(counts.next()))
                .toList();
    }
}

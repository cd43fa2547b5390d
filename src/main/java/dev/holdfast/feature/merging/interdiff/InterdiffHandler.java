package dev.holdfast.feature.merging.interdiff;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.diff.ChangeList;
import dev.holdfast.feature.history.diff.ChangePage;
import dev.holdfast.feature.history.diff.DiffRange;
import dev.holdfast.feature.merging.trees.Conflict;
import dev.holdfast.feature.merging.trees.MergedTree;
import dev.holdfast.feature.merging.trees.TreeMerge;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.List;
import org.eclipse.jgit.lib.ObjectId;

/**
 * Reads one page of an interdiff. Each page replays the old version anew, with the same result.
 *
 * <p>Where the replay conflicts, its tree has the conflict's markers, so the diff shows how the author resolved them. A conflict without
 * markers, as in a binary file, leaves one side's file in the tree. If the author chose that side, the file is compared with the other.
 */
@Singleton
public class InterdiffHandler implements Storage.TransferHandler<InterdiffHandler.ReadInterdiff> {
    private final ReadRunner reads;

    InterdiffHandler(ReadRunner reads) {
        this.reads = reads;
    }

    @Storage.WireName("ReadInterdiff")
    public record ReadInterdiff(
            ReplicaTarget target,
            Sha newHead,
            Sha newBase,
            Sha oldHead,
            Sha oldBase,
            TreePath path,
            boolean ignoreWhitespace,
            boolean patch,
            long offset,
            int limit)
            implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(ReadInterdiff request, Multi<Buffer> input) {
        return reads.answer(request.target(), input, read -> page(read, request));
    }

    private static ChangePage page(ReadContext read, ReadInterdiff request) throws IOException {
        ObjectId oldBase = DiffRange.treeOfMergeBase(read, "old_base", request.oldBase(), request.oldHead());
        ObjectId newBase = DiffRange.treeOfMergeBase(read, "new_base", request.newBase(), request.newHead());
        ObjectId oldHead = read.tree(request.oldHead());
        MergedTree replayed = TreeMerge.ofTrees(read, oldBase, newBase, oldHead);
        ChangeList changes = ChangeList.between(read, replayed.tree(), read.tree(request.newHead()), request.path());
        List<TreePath> conflicted = replayed.conflicts().stream()
                .map(Conflict::encodedPath)
                .map(TreePath::decode)
                .toList();
        changes.showConflicts(conflicted, List.of(oldHead, newBase));
        return changes.page(request.ignoreWhitespace(), request.patch(), request.offset(), request.limit());
    }
}

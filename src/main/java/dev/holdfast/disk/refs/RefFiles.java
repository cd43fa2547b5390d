package dev.holdfast.disk.refs;

import dev.holdfast.disk.ReplicaLock;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.lib.BatchRefUpdate;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.RefDatabase;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.transport.ReceiveCommand;

/** Access to refs in Git's files format, loose and packed, which an adopted repository may have. Callers hold the replica's lock. */
final class RefFiles {
    private RefFiles() {}

    /**
     * For a prefix that ends in the middle of a name, JGit's current method scans the whole directory. The deprecated one searches instead,
     * but notices loose refs only when its prefix is a directory. So the first call loads the directory, and the second searches.
     */
    @SuppressWarnings("deprecation")
    static Collection<Ref> withPrefix(RefDatabase database, String prefix) throws IOException {
        database.getRefs(prefix.substring(0, prefix.lastIndexOf('/') + 1));
        return List.copyOf(database.getRefs(prefix).values());
    }

    /**
     * Tries one batch first. That can fail because a killed process left lock files, or because a batch cannot replace {@code a} by {@code
     * a/b}. So the second try removes the lock files, and makes the deletions before the rest.
     */
    static void write(FileRepository git, Map<RefName, Optional<Sha>> values, ReplicaLock.Step removeStaleLocks)
            throws IOException {
        if (update(git, values)) {
            return;
        }
        removeStaleLocks.run();
        Map<RefName, Optional<Sha>> deletions = new HashMap<>(values);
        deletions.values().removeIf(Optional::isPresent);
        if (!update(git, deletions) || !update(git, values)) {
            throw new IOException("its refs could not be written");
        }
    }

    /** Skips refs that are already right, because a batch reports any I/O error as a lock failure, even after it has committed. */
    private static boolean update(FileRepository git, Map<RefName, Optional<Sha>> values) throws IOException {
        RefDatabase refs = git.getRefDatabase();
        BatchRefUpdate batch =
                refs.newBatchUpdate().setAllowNonFastForwards(true).disableRefLog();
        for (Map.Entry<RefName, Optional<Sha>> value : values.entrySet()) {
            Ref ref = refs.exactRef(value.getKey().value());
            ObjectId from = ref == null || ref.getObjectId() == null ? ObjectId.zeroId() : ref.getObjectId();
            ObjectId to = value.getValue().map(Sha::objectId).orElse(ObjectId.zeroId());
            if (!from.equals(to)) {
                batch.addCommand(new ReceiveCommand(from, to, value.getKey().value()));
            }
        }
        try (RevWalk walk = new RevWalk(git)) {
            walk.setRetainBody(false);
            batch.execute(walk, NullProgressMonitor.INSTANCE);
        }
        return batch.getCommands().stream().allMatch(command -> command.getResult() == ReceiveCommand.Result.OK);
    }
}

package dev.holdfast.write.commit;

import dev.holdfast.model.Actors;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.model.Version;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.store.receipts.Receipt;
import dev.holdfast.store.refs.RefLog;
import java.util.List;
import java.util.Objects;
import org.eclipse.jgit.lib.Constants;
import org.jspecify.annotations.Nullable;

/**
 * All that one Commit changes in one repository. {@link ChangeSetStore} stores it.
 *
 * @param before the repository as it was when the changes were decided
 * @param after the version that the repository gets. It is the old version if the changes do not raise the generation
 * @param log the ref changes in order, those of keep-around refs included
 * @param firstDefaultBranch the default branch that these changes choose, if the repository had none chosen
 * @param preparedNodes the nodes whose replicas hold the objects of the new version
 * @param receipts of the writes that came with an idempotency key, and were made
 */
public record ChangeSet(
        Repository before,
        Version after,
        List<RefLog.Entry> log,
        PinChanges pins,
        @Nullable String firstDefaultBranch,
        List<String> preparedNodes,
        List<Receipt> receipts) {

    /**
     * What happens to the rows of pins.
     *
     * @param created pins that had no row. They are stored as kept, with these owners
     * @param owned pins that get these owners, and a row if they have none. Unless they are also kept, a new row is pending
     * @param kept pins whose ref is now written, other than the created ones
     * @param released pins whose ref is now removed
     * @param missing pending pins whose commit turned out not to exist
     * @param lost kept pins whose commit is gone, because an operator has accepted the loss of data
     */
    public record PinChanges(
            List<PinIntent> created,
            List<PinIntent> owned,
            List<Sha> kept,
            List<Sha> released,
            List<Sha> missing,
            List<Sha> lost) {}

    public RepositoryId id() {
        return before.id();
    }

    boolean raisesGeneration() {
        return !after.equals(before.version());
    }

    List<RefChange> refChanges() {
        return log.stream().map(RefLog.Entry::change).toList();
    }

    List<RefChange> changesBesidesPins() {
        return log.stream()
                .map(RefLog.Entry::change)
                .filter(change -> !change.name().reserved())
                .toList();
    }

    /** The actor whose change made this branch. */
    String creatorOf(String branch) {
        return log.stream()
                .filter(entry -> entry.change().name().value().equals(Constants.R_HEADS + branch))
                .map(RefLog.Entry::actor)
                .findFirst()
                .orElse(Actors.HOLDFAST);
    }

    /** How storage calls name the repository's replicas afterwards. */
    ReplicaTarget targetAfter() {
        String branch = Objects.requireNonNullElse(firstDefaultBranch, before.defaultBranch());
        return new ReplicaTarget(id(), before.origin(), before.replicaPath(), after, branch);
    }
}

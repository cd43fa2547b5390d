package dev.holdfast.write.request;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.receipts.Receipt;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The changes of refs that a caller asks for, with all that the policies and the primary need to know of them. Start with {@link #of}.
 *
 * @param atomic whether the refusal of one change refuses all
 * @param fastForwardOnly the refs whose change is refused unless the old value is an ancestor of the new one
 * @param pushed whether the changes came from {@code git push}
 * @param pushOptions what {@code git push -o} was given
 * @param pin an owner who pins each commit that a ref is set to, in the same transaction
 * @param receipt is stored in the same transaction, unless a change is refused. If its key is taken, the submission fails
 */
public record Submission(
        Caller caller,
        RepositoryId repository,
        List<RefChange> changes,
        boolean atomic,
        ObjectSource objects,
        Set<RefName> fastForwardOnly,
        boolean pushed,
        List<String> pushOptions,
        @Nullable Ownership pin,
        @Nullable Receipt receipt) {

    /** Changes that are made all together, or not at all. */
    public static Submission of(Caller caller, RepositoryId repository, List<RefChange> changes, ObjectSource objects) {
        return new Submission(caller, repository, changes, true, objects, Set.of(), false, List.of(), null, null);
    }

    public Submission asPush(boolean atomicPush, List<String> options) {
        return new Submission(
                caller, repository, changes, atomicPush, objects, fastForwardOnly, true, options, pin, receipt);
    }

    public Submission onlyFastForwarding(Set<RefName> refs) {
        return new Submission(caller, repository, changes, atomic, objects, refs, pushed, pushOptions, pin, receipt);
    }

    public Submission withPin(@Nullable Ownership owner) {
        return new Submission(
                caller, repository, changes, atomic, objects, fastForwardOnly, pushed, pushOptions, owner, receipt);
    }

    public Submission withReceipt(@Nullable Receipt toStore) {
        return new Submission(
                caller, repository, changes, atomic, objects, fastForwardOnly, pushed, pushOptions, pin, toStore);
    }

    /** The write that makes these of the changes. A submission that has lost a change to a policy leaves no receipt. */
    public Write.ChangeRefs toWrite(List<RefChange> allowed) {
        return new Write.ChangeRefs(
                allowed, atomic, objects, caller.name(), pin, allowed.size() == changes.size() ? receipt : null);
    }
}

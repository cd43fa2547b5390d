package dev.holdfast.feature.authoring;

import dev.holdfast.feature.history.CommitView;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.receipts.IdempotencyKey;
import dev.holdfast.write.request.WriteResult;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One caller's request to move a branch by an {@link Edit}.
 *
 * @param expected where the branch must be when the edit's turn comes, or null if it may be anywhere
 * @param pin an owner who pins the new tip
 * @param existingInputs those of the edit's inputs that some replica is known to have
 */
record BranchEdit(
        Caller caller,
        RepositoryId id,
        RefName branch,
        @Nullable ExpectedTip expected,
        Edit edit,
        @Nullable Ownership pin,
        @Nullable IdempotencyKey key,
        List<Sha> existingInputs) {

    BranchEdit withExistingInputs(List<Sha> found) {
        return new BranchEdit(caller, id, branch, expected, edit, pin, key, found);
    }

    /** @param sha null if the branch must not exist */
    record ExpectedTip(@Nullable Sha sha) {
        /** Reads the field {@code expected_sha}, in which zeros stand for a branch that does not exist. */
        static @Nullable ExpectedTip parse(@Nullable String text) {
            if (text != null && text.isBlank()) {
                throw Input.invalid("expected_sha", "must not be blank. Leave it out to accept any tip");
            }
            return text == null ? null : new ExpectedTip(Input.optionalSha("expected_sha", text));
        }
    }

    /** As {@link Edit#apply}, but fails with {@code ref_conflict} unless the branch is where the caller expects it. */
    EditResult applyTo(ReadContext read, @Nullable Sha tip) throws IOException {
        if (expected != null && !Objects.equals(expected.sha(), tip)) {
            throw WriteResult.Refusal.conflict(branch, expected.sha(), tip).problem();
        }
        if (!read.absent(existingInputs).isEmpty()) {
            throw Cause.UNAVAILABLE.because("A replica of repository " + id
                    + " still lacks an object that the request names. Try again shortly.");
        }
        Edit.NewTip made = edit.apply(read, branch, tip);
        CommitView commit = CommitView.read(read.reader(), made.commit());
        return new EditResult(commit, made.mergeBase(), commit.sha().equals(tip));
    }
}

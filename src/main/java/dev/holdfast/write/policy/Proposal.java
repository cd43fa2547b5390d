package dev.holdfast.write.policy;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;
import static java.util.Objects.requireNonNull;

import dev.holdfast.model.ChangeKind;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.store.catalog.PolicyLookup;
import dev.holdfast.store.catalog.StoredPolicy;
import dev.holdfast.write.request.Submission;
import dev.holdfast.write.request.WriteResult.Refusal;
import io.smallrye.mutiny.Uni;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A submission as the policies see it while they judge it in turn. Not thread-safe. */
public final class Proposal {
    private final Submission submission;
    private final ChangeClassifier classifier;
    private final PolicyLookup lookup;
    private final Map<RefName, ChangeKind> kinds = new HashMap<>();
    private final Map<RefName, Refusal> refusals = new LinkedHashMap<>();
    private @Nullable StoredPolicy stored;

    Proposal(Submission submission, ChangeClassifier classifier, PolicyLookup lookup) {
        this.submission = submission;
        this.classifier = classifier;
        this.lookup = lookup;
    }

    public Submission submission() {
        return submission;
    }

    /**
     * The changes that need a right, and that no policy has refused so far. If the submission is atomic, one refusal leaves none. A change
     * that changes nothing needs no right, unless its ref is reserved for pins.
     */
    public List<RefChange> changes() {
        return submission.changes().stream()
                .filter(change -> stands(change)
                        && (!change.changesNothing() || change.name().reserved()))
                .toList();
    }

    /** The rules and the push check. They are read once for all policies, after the write began. */
    public Uni<StoredPolicy> stored() {
        return stored != null
                ? just(stored)
                : lookup.of(submission.repository()).invoke(found -> stored = found);
    }

    /**
     * The kinds of these changes, in their order. That takes a look at a replica, so ask only for the changes that matter. A change is a
     * compare-and-set, so its kind is still the same when it commits.
     *
     * <p>A change to an object that the repository does not have is of no kind, and is refused here. The answer holds only the changes that
     * are left after that.
     */
    public Uni<Map<RefChange, ChangeKind>> kindsOf(List<RefChange> changes) {
        List<RefChange> unknown = changes.stream()
                .filter(change -> !kinds.containsKey(change.name()))
                .toList();
        return when(
                        !unknown.isEmpty(),
                        () -> classifier.classify(submission, unknown).invoke(kinds::putAll))
                .map(classified -> {
                    refuse(unknown.stream()
                            .filter(change -> !kinds.containsKey(change.name()))
                            .map(Refusal::missingObject)
                            .toList());
                    Map<RefChange, ChangeKind> left = new LinkedHashMap<>();
                    changes.stream()
                            .filter(this::stands)
                            .forEach(change -> left.put(change, requireNonNull(kinds.get(change.name()))));
                    return left;
                });
    }

    /** The changes that go on to the primary, which also checks the refs that are to stay as they are. */
    List<RefChange> allowed() {
        return submission.changes().stream().filter(this::stands).toList();
    }

    private boolean stands(RefChange change) {
        return submission.atomic() ? refusals.isEmpty() : !refusals.containsKey(change.name());
    }

    void refuse(List<Refusal> found) {
        found.forEach(refusal -> refusals.putIfAbsent(refusal.name(), refusal));
    }

    List<Refusal> refusals() {
        return List.copyOf(refusals.values());
    }
}

package dev.holdfast.write.policy;

import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.model.ChangeKind;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.write.request.Submission;
import dev.holdfast.write.request.WriteResult.Refusal;
import io.smallrye.mutiny.Uni;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A submission as the policies see it while they judge it in turn. Not thread-safe. */
public final class Proposal {
    private final Submission submission;
    private final ChangeClassifier classifier;
    private final Map<RefName, ChangeKind> kinds = new HashMap<>();
    private final Map<RefName, Refusal> refusals = new LinkedHashMap<>();

    Proposal(Submission submission, ChangeClassifier classifier) {
        this.submission = submission;
        this.classifier = classifier;
    }

    public Submission submission() {
        return submission;
    }

    /** The changes that no policy has refused so far. If the submission is atomic, one refusal leaves none. */
    public List<RefChange> changes() {
        return submission.changes().stream()
                .filter(change -> submission.atomic() ? refusals.isEmpty() : !refusals.containsKey(change.name()))
                .toList();
    }

    /**
     * The kinds of at least these changes. Telling a fast-forward from a forced update takes a walk on a replica, so ask only for the changes
     * that matter. A change is a compare-and-set, so its kind is still the same when it commits.
     */
    public Uni<Map<RefName, ChangeKind>> kindsOf(List<RefChange> changes) {
        List<RefChange> unknown = changes.stream()
                .filter(change -> !kinds.containsKey(change.name()))
                .toList();
        return when(
                        !unknown.isEmpty(),
                        () -> classifier.classify(submission, unknown).invoke(kinds::putAll))
                .replaceWith(Collections.unmodifiableMap(kinds));
    }

    void refuse(List<Refusal> found) {
        found.forEach(refusal -> refusals.putIfAbsent(refusal.name(), refusal));
    }

    List<Refusal> refusals() {
        return List.copyOf(refusals.values());
    }
}

package dev.holdfast.write.policy;

import dev.holdfast.model.ChangeKind;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.write.request.Submission;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;

/** Finds the {@link ChangeKind} of changes. */
@Singleton
class ChangeClassifier {
    Uni<Map<RefName, ChangeKind>> classify(Submission submission, List<RefChange> changes) {
        throw new UnsupportedOperationException();
    }
}

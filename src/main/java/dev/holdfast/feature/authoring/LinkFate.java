package dev.holdfast.feature.authoring;

import dev.holdfast.model.RefChange;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.write.request.WriteResult;

/** What the write path did with one link of a chain of commits. */
sealed interface LinkFate {
    record Landed() implements LinkFate {}

    /** The branch is not at the commit that the link was built on. */
    record Outdated() implements LinkFate {}

    record Refused(Problem why) implements LinkFate {}

    /** The link may have landed all the same, unless the problem says that nothing was changed. */
    record Failed(Problem why) implements LinkFate {}

    static LinkFate of(RefChange link, WriteResult result) {
        if (result.refusals().isEmpty()) {
            return new Landed();
        }
        WriteResult.Refusal refusal = result.refusals().get(0);
        return refusal.foundMoved(link)
                ? new Outdated()
                : new Refused(refusal.problem().nothingChanged());
    }
}

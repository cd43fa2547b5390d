package dev.holdfast.feature.rewind;

import dev.holdfast.feature.rewind.RewindResult.SkipReason;
import dev.holdfast.feature.rewind.RewindResult.SkippedRef;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.Sha;
import dev.holdfast.store.refs.MovedRefs.MovedRef;
import dev.holdfast.store.refs.MovedRefs.OtherChange;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.write.prepare.ObjectSurvey;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import org.eclipse.jgit.lib.Constants;

/**
 * Decides which refs a rewind puts back. It skips what the write path would refuse whoever asked, so that one such ref does not stop the
 * rest. Deciding is pure, and a dry run decides as the real call does.
 */
final class RewindDecision {
    private final ObjectSurvey objects;

    /** The names of the nearby refs, after the updates so far. */
    private final NavigableSet<String> names = new TreeSet<>();

    private RewindDecision(ObjectSurvey objects) {
        this.objects = objects;
    }

    /**
     * @param moved of two refs that cannot both come back, the earlier in this list does
     * @param nearby at least the refs that those which come back could clash with
     * @param objects a survey of the values that the refs go back to
     */
    static RewindResult of(List<MovedRef> moved, List<RefsTable.Ref> nearby, ObjectSurvey objects) {
        RewindDecision decision = new RewindDecision(objects);
        nearby.forEach(ref -> decision.names.add(ref.name().value()));
        List<RefChange> updates = new ArrayList<>();
        List<SkippedRef> skipped = new ArrayList<>();
        Comparator<MovedRef> deletionsFirst =
                Comparator.comparing(ref -> ref.undo().newSha() != null);
        for (MovedRef ref : moved.stream().sorted(deletionsFirst).toList()) {
            decision.obstacle(ref).ifPresentOrElse(skipped::add, () -> {
                decision.apply(ref.undo());
                updates.add(ref.undo());
            });
        }
        updates.sort(Comparator.comparing(update -> update.name().value()));
        skipped.sort(Comparator.comparing(ref -> ref.name().value()));
        return new RewindResult(updates, skipped);
    }

    private Optional<SkippedRef> obstacle(MovedRef ref) {
        RefChange undo = ref.undo();
        String name = undo.name().value();
        Sha value = undo.newSha();
        OtherChange other = ref.overwrites();
        if (other != null) {
            return skip(
                    undo,
                    SkipReason.MOVED_BY_OTHER,
                    "was changed by " + other.actor() + " at " + other.at() + ", who "
                            + (other.value() == null ? "deleted it" : "left it at " + other.value()));
        }
        if (value == null) {
            return name.equals(
                            Constants.R_HEADS + objects.placement().repository().defaultBranch())
                    ? skip(undo, SkipReason.DEFAULT_BRANCH, "did not exist then, but is the default branch now")
                    : Optional.empty();
        }
        if (objects.type(value).isEmpty()) {
            return skip(undo, SkipReason.PRUNED, "was at " + value + ", which the repository no longer has");
        }
        Optional<String> clash = undo.oldSha() == null ? RefsTable.clashingName(names, name) : Optional.empty();
        return clash.flatMap(existing ->
                skip(undo, SkipReason.NAME_CLASH, "was at " + value + ", but cannot exist beside " + existing));
    }

    private void apply(RefChange update) {
        if (update.newSha() == null) {
            names.remove(update.name().value());
        } else {
            names.add(update.name().value());
        }
    }

    private static Optional<SkippedRef> skip(RefChange undo, SkipReason reason, String words) {
        return Optional.of(new SkippedRef(undo.name(), reason, undo.name() + " " + words + "."));
    }
}

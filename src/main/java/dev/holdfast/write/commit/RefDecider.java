package dev.holdfast.write.commit;

import static java.util.Objects.requireNonNull;

import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.ObjectType;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.refs.RefLog;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.write.prepare.PreparedBatch;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult.Refusal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The part of a {@link BatchDecision} that concerns compare-and-set changes. It follows each ref from one write to the next. */
final class RefDecider {
    private static final String IS_DEFAULT_BRANCH =
            "is the default branch, which clones check out, and cannot be deleted"
                    + " until default_branch is set to another with PATCH /repositories/{id}";

    private final NavigableMap<String, Sha> refs = new TreeMap<>();
    private final boolean keepAroundPaused;
    private final Map<Sha, ObjectType> durable;
    private final PinDecider pins;
    private final List<RefLog.Entry> log;
    private DefaultBranch defaultBranch;

    /** The changes that are made are appended to {@code log}. */
    RefDecider(BatchDecision.Facts facts, PreparedBatch prepared, PinDecider pins, List<RefLog.Entry> log) {
        facts.refs().forEach(ref -> refs.put(ref.name().value(), ref.sha()));
        this.keepAroundPaused = facts.keepAroundPaused();
        this.defaultBranch = DefaultBranch.of(facts.repository());
        this.durable = prepared.durable();
        this.pins = pins;
        this.log = log;
    }

    /** The default branch after the writes so far, or null if none has been chosen yet. */
    @Nullable
    String chosenDefaultBranch() {
        return defaultBranch.chosen() ? defaultBranch.name() : null;
    }

    /** Gives the changes that are refused. Deletions are tried first, so that one write can replace {@code a} by {@code a/b}. */
    List<Refusal> decide(Write.ChangeRefs write) {
        List<Refusal> refusals = new ArrayList<>();
        List<RefChange> made = new ArrayList<>();
        Comparator<RefChange> deletionsFirst = Comparator.comparing(change -> change.newSha() != null);
        for (RefChange change : write.changes().stream().sorted(deletionsFirst).toList()) {
            Optional<Refusal> refusal = change.name().reserved() ? checkPinImport(change) : checkRefChange(change);
            refusal.ifPresentOrElse(refusals::add, () -> {
                set(change.name(), change.newSha());
                made.add(change);
            });
        }
        if (write.atomic() && !refusals.isEmpty()) {
            Collections.reverse(made);
            made.forEach(change -> set(change.name(), change.oldSha()));
        } else {
            made.forEach(change -> record(change, write));
            defaultBranch = defaultBranch.after(made);
        }
        return refusals;
    }

    private void set(RefName name, @Nullable Sha value) {
        refs.compute(name.value(), (unused, old) -> name.reserved() ? null : value);
    }

    private void record(RefChange change, Write.ChangeRefs write) {
        Sha value = change.newSha();
        if (change.name().reserved()) {
            pins.addOwner(requireNonNull(value), Ownership.IMPORTED, write.actor());
        } else if (!Objects.equals(change.oldSha(), value)) {
            log.add(new RefLog.Entry(change, write.actor()));
        }
        if (write.pin() != null && value != null && durable.get(value) == ObjectType.COMMIT) {
            pins.addOwner(value, write.pin(), write.actor());
        }
    }

    /** The policy for keep-around refs has made sure that the change creates the ref, and that the ref names its commit. */
    private Optional<Refusal> checkPinImport(RefChange change) {
        if (durable.get(change.newSha()) != ObjectType.COMMIT) {
            return refusal(change, ErrorCode.INVALID_ARGUMENT, "must point at a commit that the repository has");
        }
        return keepAroundPaused
                ? refusal(change, ErrorCode.INVALID_STATE, "cannot be created while keep-around is paused")
                : Optional.empty();
    }

    private Optional<Refusal> checkRefChange(RefChange change) {
        Sha actual = refs.get(change.name().value());
        Sha value = change.newSha();
        if (!Objects.equals(actual, change.oldSha())) {
            return Optional.of(Refusal.conflict(change.name(), change.oldSha(), actual));
        }
        if (value == null) {
            boolean isDefault = actual != null && defaultBranch.is(change.name());
            return isDefault ? refusal(change, ErrorCode.INVALID_STATE, IS_DEFAULT_BRANCH) : Optional.empty();
        }
        ObjectType type = durable.get(value);
        if (type == null) {
            return Optional.of(Refusal.missingObject(change));
        }
        if (type != ObjectType.COMMIT && change.name().branch()) {
            String reason = "must point at a commit, and " + value + " is a " + EnumLabels.of(type);
            return refusal(change, ErrorCode.INVALID_ARGUMENT, reason);
        }
        Optional<String> clash = actual == null
                ? RefsTable.clashingName(refs.navigableKeySet(), change.name().value())
                : Optional.empty();
        return clash.flatMap(
                other -> refusal(change, ErrorCode.REF_CONFLICT, "cannot be created while " + other + " exists"));
    }

    private Optional<Refusal> refusal(RefChange change, ErrorCode code, String reason) {
        return Optional.of(
                new Refusal(change.name(), code, reason, refs.get(change.name().value())));
    }
}

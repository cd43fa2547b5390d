package dev.holdfast.write.commit;

import static java.util.Objects.requireNonNull;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.ObjectType;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.pins.Pin;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.store.pins.PinState;
import dev.holdfast.store.refs.RefLog;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult.PinResult;
import dev.holdfast.write.request.WriteResult.Refusal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Decides a batch: which of its changes are made, given the refs and pins as they are under the row lock. Writes are
 * taken in order, each seeing those before it, and one's refusal never touches another. It reads and writes nothing.
 */
final class BatchDecision {
    private final NavigableMap<String, Sha> refs = new TreeMap<>();
    private final Map<Sha, Pin> pins = new HashMap<>();
    private final Map<Sha, ObjectType> durable;
    private final Map<Sha, Problem> doubtful;
    private final boolean paused;
    private final long releases;
    private DefaultBranch defaultBranch;

    final List<RefLog.Entry> log = new ArrayList<>();
    final Set<Sha> kept = new LinkedHashSet<>();
    final Set<Sha> released = new LinkedHashSet<>();
    final Set<Sha> missing = new HashSet<>();
    final Set<Sha> imported = new HashSet<>();

    /** The intents that came with their pins, and are stored with them. */
    final List<PinIntent> intents = new ArrayList<>();

    /** One write's fate. With a failure, some of its pins may still have been written. */
    record Verdict(
            List<Refusal> refusals,
            Map<Sha, PinResult> pins,
            @Nullable Problem failure) {}

    BatchDecision(
            List<RefsTable.Ref> refs,
            List<Pin> pins,
            Map<Sha, ObjectType> durable,
            Map<Sha, Problem> doubtful,
            boolean paused,
            long releases,
            DefaultBranch defaultBranch) {
        refs.forEach(ref -> this.refs.put(ref.name().value(), ref.sha()));
        pins.forEach(pin -> this.pins.put(pin.sha(), pin));
        this.durable = durable;
        this.doubtful = doubtful;
        this.paused = paused;
        this.releases = releases;
        this.defaultBranch = defaultBranch;
    }

    /** As the writes so far leave it. */
    DefaultBranch defaultBranch() {
        return defaultBranch;
    }

    Verdict decide(Write write) {
        Problem doubt = write.wants().stream()
                .map(doubtful::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        if (!write.onlyPins()) {
            return new Verdict(doubt == null ? update(write) : List.of(), Map.of(), doubt);
        }
        if (paused) {
            return new Verdict(List.of(), Map.of(), KeepAroundMode.pausedProblem());
        }
        write.release().forEach(sha -> release(sha, write));
        Write.Unstored unstored = write.unstored();
        Map<Sha, PinResult> results = new HashMap<>();
        write.keep().stream()
                .filter(sha -> !doubtful.containsKey(sha))
                .forEach(sha -> results.put(sha, unstored == null ? keep(sha, write) : keepNew(sha, write, unstored)));
        if (unstored != null && results.containsValue(PinResult.WRITTEN)) {
            unstored.intents()
                    .forEach(intent -> intents.add(intent.only(sha -> results.get(sha) == PinResult.WRITTEN)));
        }
        return new Verdict(List.of(), results, doubt);
    }

    private PinResult keepNew(Sha sha, Write write, Write.Unstored unstored) {
        if (pins.containsKey(sha) || unstored.releases() != releases) {
            return PinResult.NOT_WANTED;
        }
        if (durable.get(sha) != ObjectType.COMMIT) {
            return PinResult.COMMIT_MISSING;
        }
        writePin(sha, write);
        return PinResult.WRITTEN;
    }

    private PinResult keep(Sha sha, Write write) {
        Pin pin = pins.get(sha);
        PinState state = pin == null ? null : pin.state();
        // A pin that has lost its owners since, if only for a moment, may now be somebody else's alone.
        boolean stillTheirs =
                pin != null && (write.intended() == null || !pin.since().isAfter(write.intended()));
        if (state == PinState.KEPT) {
            return stillTheirs ? PinResult.ALREADY_KEPT : PinResult.NOT_WANTED;
        }
        if (durable.get(sha) != ObjectType.COMMIT) {
            // A pin that is to be copied from a fork is missing only if no other fork is left to ask.
            if (pin != null
                    && state == PinState.PENDING
                    && pin.forks().stream().allMatch(fork -> fork.equals(write.from()))) {
                missing.add(sha);
            }
            return PinResult.COMMIT_MISSING;
        }
        if (!stillTheirs || state == PinState.RELEASED) {
            return PinResult.NOT_WANTED;
        }
        writePin(sha, write);
        return PinResult.WRITTEN;
    }

    private void writePin(Sha sha, Write write) {
        markKept(sha);
        kept.add(sha);
        log.add(new RefLog.Entry(new RefChange(RefName.keepAround(sha), null, sha), write.actor()));
    }

    private void markKept(Sha sha) {
        pins.compute(
                sha, (unused, pin) -> new Pin(sha, PinState.KEPT, List.of(), pin == null ? Instant.MAX : pin.since()));
    }

    private void release(Sha sha, Write write) {
        Pin pin = pins.get(sha);
        if (pin != null && pin.state() == PinState.RELEASED) {
            pins.remove(sha);
            released.add(sha);
            log.add(new RefLog.Entry(new RefChange(RefName.keepAround(sha), sha, null), write.actor()));
        }
    }

    /** Deletions go first, so that one write can replace {@code a} by {@code a/b}. */
    private List<Refusal> update(Write write) {
        List<Refusal> refusals = new ArrayList<>();
        List<RefChange> made = new ArrayList<>();
        for (RefChange change : write.updates().stream()
                .sorted(Comparator.comparing(change -> change.newSha() != null))
                .toList()) {
            Optional<Refusal> refusal = change.name().reserved() ? refuseImport(change) : refuseUpdate(change);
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

    private void record(RefChange change, Write write) {
        if (change.name().reserved()) {
            Sha sha = requireNonNull(change.newSha());
            Pin pin = pins.get(sha);
            imported.add(sha);
            if (pin == null || pin.state() == PinState.PENDING || pin.state() == PinState.MISSING) {
                writePin(sha, write);
            } else {
                markKept(sha);
            }
        } else if (!Objects.equals(change.oldSha(), change.newSha())) {
            log.add(new RefLog.Entry(change, write.actor()));
        }
    }

    private Optional<Refusal> refuseImport(RefChange change) {
        Sha sha = change.newSha();
        if (sha == null || change.oldSha() != null || !change.name().equals(RefName.keepAround(sha))) {
            return refusal(
                    change,
                    ErrorCode.INVALID_ARGUMENT,
                    "is protected: a keep-around ref can only be created, and must point at the commit that it names");
        }
        if (durable.get(sha) != ObjectType.COMMIT) {
            return refusal(change, ErrorCode.INVALID_ARGUMENT, "must point at a commit that the repository has");
        }
        return paused
                ? refusal(change, ErrorCode.INVALID_STATE, "cannot be created while keep-around is paused")
                : Optional.empty();
    }

    private Optional<Refusal> refuseUpdate(RefChange change) {
        Sha actual = refs.get(change.name().value());
        Sha value = change.newSha();
        if (!Objects.equals(actual, change.oldSha())) {
            String expected =
                    change.oldSha() == null ? "was expected not to exist" : "was expected at " + change.oldSha();
            return refusal(
                    change,
                    ErrorCode.REF_CONFLICT,
                    expected + (actual == null ? ", but does not exist" : ", but is at " + actual));
        }
        if (value == null) {
            return actual != null && defaultBranch.is(change.name())
                    ? refusal(
                            change,
                            ErrorCode.INVALID_STATE,
                            "is the default branch, which clones check out, and cannot be deleted"
                                    + " until default_branch is set to another with PATCH /repositories/{id}")
                    : Optional.empty();
        }
        ObjectType type = durable.get(value);
        if (type == null) {
            return refusal(
                    change,
                    ErrorCode.INVALID_ARGUMENT,
                    "cannot point at " + value + ", which the repository does not have");
        }
        if (type != ObjectType.COMMIT && change.name().branch()) {
            return refusal(
                    change,
                    ErrorCode.INVALID_ARGUMENT,
                    "must point at a commit, and " + value + " is a " + EnumLabels.of(type));
        }
        return actual != null
                ? Optional.empty()
                : clash(change.name().value())
                        .flatMap(other -> refusal(
                                change, ErrorCode.REF_CONFLICT, "cannot be created while " + other + " exists"));
    }

    private Optional<String> clash(String name) {
        return RefsTable.ancestors(name).stream()
                .filter(refs::containsKey)
                .findFirst()
                .or(() ->
                        Optional.ofNullable(refs.ceilingKey(name + "/")).filter(below -> below.startsWith(name + "/")));
    }

    private Optional<Refusal> refusal(RefChange change, ErrorCode code, String reason) {
        return Optional.of(
                new Refusal(change.name(), code, reason, refs.get(change.name().value())));
    }
}

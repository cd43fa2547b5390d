package dev.holdfast.write.commit;

import dev.holdfast.model.Actors;
import dev.holdfast.model.ObjectType;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.Pin;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.store.pins.PinState;
import dev.holdfast.store.refs.RefLog;
import dev.holdfast.write.prepare.PreparedBatch;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult.PinResult;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The part of a {@link BatchDecision} that concerns pins. It follows the state of each pin from one write to the next. */
final class PinDecider {
    private final Map<Sha, Pin> pins = new HashMap<>();
    private final long releases;
    private final boolean paused;
    private final PreparedBatch prepared;
    private final List<RefLog.Entry> log;

    private final List<PinIntent> created = new ArrayList<>();
    private final List<PinIntent> owned = new ArrayList<>();
    private final Set<Sha> kept = new LinkedHashSet<>();
    private final Set<Sha> released = new LinkedHashSet<>();
    private final Set<Sha> missing = new LinkedHashSet<>();

    /** Changes of keep-around refs are appended to {@code log}. */
    PinDecider(BatchDecision.Facts facts, PreparedBatch prepared, List<RefLog.Entry> log) {
        facts.pins().forEach(pin -> pins.put(pin.sha(), pin));
        this.releases = facts.repository().releases();
        this.paused = facts.keepAroundPaused();
        this.prepared = prepared;
        this.log = log;
    }

    /** Gives the result for each commit that is to be kept. A commit that is in doubt has none. */
    Map<Sha, PinResult> decide(Write.OfPins write) {
        if (write instanceof Write.KeepNewPins fresh) {
            Map<Sha, String> actors = PinIntent.actorsOf(fresh.intents());
            Map<Sha, PinResult> results =
                    decideEach(fresh, sha -> keepNew(sha, fresh, actors.getOrDefault(sha, Actors.UNKNOWN)));
            if (results.containsValue(PinResult.WRITTEN)) {
                fresh.intents()
                        .forEach(intent -> created.add(intent.only(sha -> results.get(sha) == PinResult.WRITTEN)));
            }
            return results;
        }
        if (write instanceof Write.KeepStoredPins stored) {
            return decideEach(stored, sha -> keepStored(sha, stored));
        }
        write.shas().forEach(sha -> release(sha, ((Write.ReleasePins) write).actor()));
        return Map.of();
    }

    /**
     * Pins a commit as part of a change of refs. If the commit's keep-around ref exists already, the pin only gets another owner. While
     * keep-around is paused, the pin is stored for later.
     */
    void addOwner(Sha sha, Ownership owner, String actor) {
        Pin pin = pins.get(sha);
        owned.add(new PinIntent(List.of(sha), owner, null, actor));
        if (paused) {
            return;
        }
        if (pin == null || pin.state() == PinState.PENDING || pin.state() == PinState.MISSING) {
            kept.add(sha);
            logCreation(sha, actor);
        }
        markKept(sha);
    }

    ChangeSet.PinChanges changes() {
        return new ChangeSet.PinChanges(
                List.copyOf(created),
                List.copyOf(owned),
                List.copyOf(kept),
                List.copyOf(released),
                List.copyOf(missing),
                List.of());
    }

    private Map<Sha, PinResult> decideEach(Write.OfPins write, Function<Sha, PinResult> decide) {
        Map<Sha, PinResult> results = new HashMap<>();
        for (Sha sha : write.shas()) {
            if (!prepared.doubtful().containsKey(sha)) {
                results.put(sha, decide.apply(sha));
            }
        }
        return results;
    }

    private PinResult keepNew(Sha sha, Write.KeepNewPins write, String actor) {
        if (pins.containsKey(sha) || write.releases() != releases) {
            return PinResult.NOT_WANTED;
        }
        return isCommit(sha) ? writeRef(sha, actor) : PinResult.COMMIT_MISSING;
    }

    private PinResult keepStored(Sha sha, Write.KeepStoredPins write) {
        Pin pin = pins.get(sha);
        PinState state = pin == null ? null : pin.state();
        // A pin that has been without owners since the request stored it, if only for a moment, may now be somebody
        // else's alone.
        boolean stillTheRequests =
                pin != null && (write.storedAt() == null || !pin.since().isAfter(write.storedAt()));
        if (state == PinState.KEPT) {
            return stillTheRequests ? PinResult.ALREADY_KEPT : PinResult.NOT_WANTED;
        }
        if (!isCommit(sha)) {
            // A pin that waits for a copy from forks is missing only when no other fork is left to ask.
            RepositoryId asked = write.source().fork();
            if (pin != null && state == PinState.PENDING && pin.forks().stream().allMatch(fork -> fork.equals(asked))) {
                missing.add(sha);
            }
            return PinResult.COMMIT_MISSING;
        }
        if (!stillTheRequests || state == PinState.RELEASED) {
            return PinResult.NOT_WANTED;
        }
        kept.add(sha);
        Map<Sha, String> actors = write.actors();
        return writeRef(sha, actors == null ? null : actors.get(sha));
    }

    private void release(Sha sha, @Nullable String actor) {
        Pin pin = pins.get(sha);
        if (pin != null && pin.state() == PinState.RELEASED) {
            pins.remove(sha);
            released.add(sha);
            logChange(new RefChange(RefName.keepAround(sha), sha, null), actor);
        }
    }

    private boolean isCommit(Sha sha) {
        return prepared.durable().get(sha) == ObjectType.COMMIT;
    }

    private PinResult writeRef(Sha sha, @Nullable String actor) {
        markKept(sha);
        logCreation(sha, actor);
        return PinResult.WRITTEN;
    }

    private void logCreation(Sha sha, @Nullable String actor) {
        logChange(new RefChange(RefName.keepAround(sha), null, sha), actor);
    }

    private void logChange(RefChange change, @Nullable String actor) {
        log.add(new RefLog.Entry(change, Objects.requireNonNullElse(actor, Actors.KEEP_AROUND)));
    }

    /** A pin that this batch makes is younger than any request that stored its intent before. */
    private void markKept(Sha sha) {
        pins.compute(
                sha, (unused, pin) -> new Pin(sha, PinState.KEPT, List.of(), pin == null ? Instant.MAX : pin.since()));
    }
}

package dev.holdfast.write.request;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.Sha;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.store.receipts.Receipt;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one request wants changed in one repository. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
@JsonSubTypes({
    @JsonSubTypes.Type(name = "change_refs", value = Write.ChangeRefs.class),
    @JsonSubTypes.Type(name = "keep_new_pins", value = Write.KeepNewPins.class),
    @JsonSubTypes.Type(name = "keep_stored_pins", value = Write.KeepStoredPins.class),
    @JsonSubTypes.Type(name = "release_pins", value = Write.ReleasePins.class)
})
public sealed interface Write {
    /** The objects that a majority of the replicas must hold before the write can commit. */
    List<Sha> neededObjects();

    /** How many refs the write names. */
    int size();

    default ObjectSource source() {
        return ObjectSource.NONE;
    }

    /**
     * Changes refs by compare-and-set. Creating {@code refs/keep-around/<sha>} makes a pin whose owner is {@code imported}.
     *
     * @param atomic whether the refusal of one change refuses all
     * @param actor the name of the caller's token, for the ref log
     * @param pin an owner who pins each commit that a ref is set to
     * @param receipt is stored unless a change is refused
     */
    record ChangeRefs(
            List<RefChange> changes,
            boolean atomic,
            ObjectSource source,
            String actor,
            @Nullable Ownership pin,
            @Nullable Receipt receipt)
            implements Write {
        @Override
        public List<Sha> neededObjects() {
            return RefChange.newValues(changes);
        }

        @Override
        public int size() {
            return changes.size();
        }
    }

    /** A write that only brings keep-around refs in line with the pins. Making it twice does no harm. */
    sealed interface OfPins extends Write {
        List<Sha> shas();

        @Override
        default List<Sha> neededObjects() {
            return shas();
        }

        @Override
        default int size() {
            return shas().size();
        }
    }

    /**
     * Pins commits that had no pin, and stores the pins' owners in the same Commit.
     *
     * <p>A delayed or repeated write must not restore a pin that was released meanwhile. So Commit compares the repository's
     * release counter with the value that the request saw, and pins nothing if it has changed.
     *
     * @param releases the repository's release counter when the request saw that the commits had no pin
     */
    record KeepNewPins(List<PinIntent> intents, long releases) implements OfPins {
        @Override
        public List<Sha> shas() {
            return PinIntent.shasOf(intents);
        }
    }

    /**
     * Writes the refs of pins that are already stored, if they are still pending.
     *
     * @param storedAt when the request stored its intents. A pin that was made later belongs to another request, so this one must
     *     try again. Null skips that check
     * @param actors for each commit, the name of the token that asked for it. Null if no request waits for the write
     */
    record KeepStoredPins(
            List<Sha> shas,
            ObjectSource source,
            @Nullable Instant storedAt,
            @Nullable Map<Sha, String> actors) implements OfPins {}

    /**
     * Removes the refs of released pins, if they still have no owner.
     *
     * @param actor the name of the token that released them. Null if no request waits for the write
     */
    record ReleasePins(List<Sha> shas, @Nullable String actor) implements OfPins {
        @Override
        public List<Sha> neededObjects() {
            return List.of();
        }
    }
}

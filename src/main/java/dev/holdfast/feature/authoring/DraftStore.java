package dev.holdfast.feature.authoring;

import dev.holdfast.disk.pack.PackOrigin;
import dev.holdfast.disk.pack.PackSet;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.receive.Quarantine;
import dev.holdfast.disk.receive.Quota;
import dev.holdfast.disk.receive.RefusedPack;
import dev.holdfast.disk.replica.WriteHolds;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.model.Sha;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOStream;

/** Stores the objects that Holdfast has made for a client. They pass the same checks as the objects of a push. */
@Singleton
class DraftStore {
    private final Quarantine quarantine;

    DraftStore(Quarantine quarantine) {
        this.quarantine = quarantine;
    }

    /**
     * Blocks until the drafts that the tips reach are synced. The tips are then held against pruning, for as long as the caller is
     * {@linkplain ObjectHolder#renewing renewing} the hold.
     */
    void store(ReadContext read, UUID hold, List<Sha> tips, Quota quota) throws IOException {
        WriteHolds holds = read.replica().writeHolds();
        List<TypedObjectSet.Link> drafts = new ArrayList<>();
        read.drafts().reachedFrom(tips.stream().map(Sha::objectId).toList()).forEach(drafts::add);
        // A draft that the replica has already is not stored again, so it must be held before it is looked for.
        holds.hold(
                hold, Stream.concat(tips.stream(), drafts.stream().map(Sha::of)).toList(), WriteHolds.LONGEST_WORK);
        try {
            PackSet stored = read.replica().objects().packs();
            List<TypedObjectSet.Link> lacking =
                    IOStream.of(drafts).filter(draft -> !stored.holds(draft)).collect(Collectors.toList());
            if (!lacking.isEmpty()) {
                admit(read, read.drafts().pack(lacking), quota);
            }
            holds.renew(hold);
        } catch (IOException | RuntimeException e) {
            holds.release(hold);
            throw e;
        }
    }

    /** The client has sent no pack, so a refusal must not speak of one. */
    private void admit(ReadContext read, InputStream pack, Quota quota) throws IOException {
        try {
            quarantine.admit(read.replica(), pack, PackOrigin.CLIENT, quota);
        } catch (RefusedPack refusal) {
            throw refusal.withDetail("The result is refused, as a push of it would be: " + refusal.reason());
        }
    }
}

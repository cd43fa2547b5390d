package dev.holdfast.disk.refs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.Stamp;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import org.apache.commons.codec.digest.MurmurHash3;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;
import org.jspecify.annotations.Nullable;

/**
 * A checksum of the refs that clients see, which the {@link Stamp} stores because neither ref format has a checksum of its own. The digest
 * is the sum of one hash per ref, so a write updates it from its changes alone, without trusting what is on disk.
 */
public final class RefDigest {
    private RefDigest() {}

    /** The hash of one peeled ref. A keep-around ref counts as 0: it is never served, and PostgreSQL decides what is pinned. */
    public static long of(Ref ref) {
        if (new RefName(ref.getName()).reserved()) {
            return 0;
        }
        String line = ref.getName() + " " + ObjectId.toString(ref.getObjectId()) + " "
                + ObjectId.toString(ref.getPeeledObjectId());
        return MurmurHash3.hash128x64(line.getBytes(UTF_8))[0];
    }

    public static long of(Collection<Ref> refs) {
        return refs.stream().mapToLong(RefDigest::of).sum();
    }

    /** The digest after these changes are made in order. Only each ref's first and last value are read. */
    public static long after(long before, List<RefChange> changes, TagPeeler peeler) throws IOException {
        BinaryOperator<RefChange> join = (first, last) -> new RefChange(first.name(), first.oldSha(), last.newSha());
        Map<RefName, RefChange> net = changes.stream()
                .filter(change -> !change.name().reserved())
                .collect(Collectors.toMap(RefChange::name, change -> change, join));
        long digest = before;
        for (RefChange change : net.values()) {
            digest += of(change.name(), change.newSha(), peeler) - of(change.name(), change.oldSha(), peeler);
        }
        return digest;
    }

    /** The digest of refs that were just compared with PostgreSQL's. PostgreSQL has no peeled values, so the tags are read again. */
    public static long ofRepeeled(Collection<Ref> refs, TagPeeler peeler) throws IOException {
        long digest = 0;
        for (Ref ref : refs) {
            try {
                boolean tag = ref.getPeeledObjectId() != null;
                digest += of(tag ? peeler.ref(new RefName(ref.getName()), requireNonNull(ref.getObjectId())) : ref);
            } catch (MissingObjectException lostTag) {
                // A replica that has lost a tag goes on serving its other refs.
                digest += of(ref);
            }
        }
        return digest;
    }

    private static long of(RefName name, @Nullable Sha value, TagPeeler peeler) throws IOException {
        return value == null ? 0 : of(peeler.ref(name, value.objectId()));
    }
}

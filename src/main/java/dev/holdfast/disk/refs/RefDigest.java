package dev.holdfast.disk.refs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.Stamp;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.codec.digest.MurmurHash3;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;
import org.jspecify.annotations.Nullable;

/**
 * A checksum of the refs that clients are shown, which the {@link Stamp} holds: neither ref format has one of its own. It is the
 * sum of a hash for each ref, so a write updates it from its changes alone, and never from what the disk says.
 */
public final class RefDigest {
    private RefDigest() {}

    /** The term for one peeled ref. Keep-around refs have none: they are never served, and PostgreSQL decides what is pinned. */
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

    /** The digest after these changes, made in order. Only the first and the last value of each ref are read. */
    public static long after(long before, List<RefChange> changes, TagPeeler peeler) throws IOException {
        Map<RefName, RefChange> net = new HashMap<>();
        changes.stream()
                .filter(change -> !change.name().reserved())
                .forEach(change -> net.merge(
                        change.name(),
                        change,
                        (first, last) -> new RefChange(first.name(), first.oldSha(), last.newSha())));
        long digest = before;
        for (RefChange change : net.values()) {
            digest += of(change.name(), change.newSha(), peeler) - of(change.name(), change.oldSha(), peeler);
        }
        return digest;
    }

    /** For refs that have just been compared with PostgreSQL's. That knows no peeled values, so they are taken from the tags. */
    public static long ofCompared(Collection<Ref> refs, TagPeeler peeler) throws IOException {
        long digest = 0;
        for (Ref ref : refs) {
            try {
                digest += of(
                        ref.getPeeledObjectId() == null
                                ? ref
                                : peeler.ref(new RefName(ref.getName()), requireNonNull(ref.getObjectId())));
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

package dev.holdfast.disk.receive;

import dev.holdfast.disk.pack.LinkCollector;
import dev.holdfast.disk.pack.PackLimits;
import dev.holdfast.disk.pack.PackOrigin;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.stream.StreamSupport;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/** The checks of {@link Quarantine}, for drafts that are not going to be stored. With them, a dry run fails where the write would. */
public final class DraftCheck {
    private DraftCheck() {}

    /** Checks the drafts that the tip reaches. Blocks. */
    public static void requireAdmissible(ObjectStore store, DraftObjects drafts, ObjectId tip) throws IOException {
        ObjectReader reader = drafts.newReader();
        TypedObjectSet links = new TypedObjectSet();
        try (PackLimits limits = store.resources().limits(PackOrigin.CLIENT)) {
            DangerCheck dangers = new DangerCheck(store, limits);
            LinkCollector check = dangers.collector(links);
            try {
                for (TypedObjectSet.Link draft : drafts.reachedFrom(List.of(tip))) {
                    check.check(draft, draft.type(), reader.open(draft).getCachedBytes(), null);
                }
            } catch (CorruptObjectException | IllegalArgumentException e) {
                throw refused(Objects.toString(e.getMessage()));
            }
            List<TypedObjectSet.Link> external = StreamSupport.stream(links.spliterator(), false)
                    .filter(link -> !drafts.isDraft(link))
                    .toList();
            dangers.findAmongDrafts(reader, external).ifPresent(danger -> {
                throw refused(danger);
            });
        }
    }

    private static Problem refused(String why) {
        return ErrorCode.INVALID_ARGUMENT.because("The result would be refused, as a push of it would be: " + why);
    }
}

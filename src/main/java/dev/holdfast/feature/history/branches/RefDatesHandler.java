package dev.holdfast.feature.history.branches;

import dev.holdfast.disk.graph.CommitDates;
import dev.holdfast.feature.history.CommitView;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.jspecify.annotations.Nullable;

/** Reads the dates that order branches and tags, on a replica. Such a date is the {@code creatordate} of {@code git for-each-ref}. */
@Singleton
public class RefDatesHandler implements Storage.TransferHandler<RefDatesHandler.ReadRefDates> {
    private final ReadRunner reads;

    RefDatesHandler(ReadRunner reads) {
        this.reads = reads;
    }

    @Storage.WireName("ReadRefDates")
    public record ReadRefDates(ReplicaTarget target, RefKind kind, List<Sha> objects) implements Storage.Transfer {}

    /** One date for each object, in the same order, as unsigned seconds. It is null if the object has been pruned. */
    public record RefDates(List<@Nullable Long> dates) {}

    @Override
    public Uni<Multi<Buffer>> open(ReadRefDates transfer, Multi<Buffer> input) {
        return reads.answer(transfer.target(), input, read -> {
            List<@Nullable Long> dates = new ArrayList<>();
            Set<Sha> pruned = read.absent(transfer.objects());
            for (Sha object : transfer.objects()) {
                dates.add(pruned.contains(object) ? null : date(read, transfer.kind(), object.objectId()));
            }
            return new RefDates(dates);
        });
    }

    /** A branch always points at a commit, whose date the commit graph may have. */
    private static long date(ReadContext read, RefKind kind, ObjectId id) throws IOException {
        if (kind == RefKind.BRANCH) {
            return read.history().date(read.history().commit(id));
        }
        ObjectLoader object = read.reader().open(id);
        if (object.getType() == Constants.OBJ_COMMIT) {
            return CommitDates.of(object.getCachedBytes());
        }
        CommitView.Signature tagger =
                object.getType() == Constants.OBJ_TAG ? TagObjects.tagger(TagObjects.parse(object)) : null;
        return tagger == null ? 0 : tagger.date().toEpochSecond();
    }
}

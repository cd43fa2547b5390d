package dev.holdfast.disk.replica;

import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import java.time.Instant;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * What PostgreSQL says that a replica must keep besides its own refs, at one moment.
 *
 * @param retained commits of unwritten pins, refs newer than the replica, and what was let go of within the grace period
 * @param expired what ref changes let go of before the grace period
 * @param now by PostgreSQL's clock
 * @param cutoff what was first seen unreachable by then may go
 */
public record Retention(List<Sha> retained, List<Sha> expired, Instant now, Instant cutoff) {
    /** Where housekeeping reads it. Every method blocks. */
    public interface Source {
        /** Goes through the refs, keep-around refs included. A {@link #read} afterwards covers what changed meanwhile. */
        void forEachRef(BiConsumer<RefName, Sha> action);

        /** The values that refs were given after a generation, which a replica at that generation need not have. */
        List<Sha> writtenAfter(long appliedGeneration);

        /** The commits of unwritten pins. Some may exist nowhere. */
        List<Sha> awaited();

        Retention read(long appliedGeneration);

        /** The part of what is retained that can have grown since {@link #read}. It is quick, whatever the log's length. */
        List<Sha> readNews(long appliedGeneration);

        /** Raises the repository's fence, so that no write which was prepared before can commit afterwards. */
        void fence();
    }
}

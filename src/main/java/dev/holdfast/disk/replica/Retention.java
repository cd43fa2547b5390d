package dev.holdfast.disk.replica;

import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import java.time.Instant;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * What a replica must keep besides its own refs, as PostgreSQL recorded it at one moment.
 *
 * @param retained commits of unwritten pins, recent uploads, ref values newer than the replica, and values that refs had within the grace period
 * @param expired values that refs gave up before the grace period
 * @param now the time by PostgreSQL's clock
 * @param cutoff an object that was first seen unreachable by this time may be pruned
 */
public record Retention(List<Sha> retained, List<Sha> expired, Instant now, Instant cutoff) {
    /** What housekeeping and salvage ask of PostgreSQL about one repository. Every method blocks. */
    public interface Source {
        /** Visits every ref, keep-around refs included. A later {@link #read} covers the refs that changed meanwhile. */
        void forEachRef(BiConsumer<RefName, Sha> action);

        /** The values that refs were given after a generation. A replica at that generation need not have those objects. */
        List<Sha> writtenAfter(long appliedGeneration);

        /** The commits of unwritten pins. Some of these commits may exist nowhere. */
        List<Sha> unwrittenPins();

        Retention read(long appliedGeneration);

        /** Reads only the part of the retained set that can have grown since {@link #read}. Quick, however long the ref log is. */
        List<Sha> readRecent(long appliedGeneration);

        /** Raises the repository's fence, so that no write that was prepared earlier can commit afterwards. */
        void fence();
    }
}

package dev.holdfast.disk.share;

import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.StoredPack;

/** A pack that a housekeeping run or a new fork uses as it is. The packs that are written beside it leave its objects out. */
public sealed interface ReusedPack {
    CheckedIndex index();

    long bytes();

    /** One of the replica's own packs. */
    record Kept(StoredPack pack, CheckedIndex index, long bytes) implements ReusedPack {}

    /** A relative's pack, whose every byte has been checked. It lies in a scratch directory. */
    record Linked(RelativePack.Linked files, CheckedIndex index, long bytes) implements ReusedPack {}
}

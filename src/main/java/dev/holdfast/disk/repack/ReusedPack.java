package dev.holdfast.disk.repack;

import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.share.RelativePack;

/** A pack that a run uses as it is. The packs that the run writes leave its objects out. */
sealed interface ReusedPack {
    CheckedIndex index();

    long bytes();

    /** One of the replica's own packs, which is not retired. */
    record Kept(StoredPack pack, CheckedIndex index, long bytes) implements ReusedPack {}

    /** A relative's pack, whose every byte has been checked. It is installed with the packs that the run writes. */
    record Linked(RelativePack.Linked files, CheckedIndex index, long bytes) implements ReusedPack {}
}

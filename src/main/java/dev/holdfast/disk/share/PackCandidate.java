package dev.holdfast.disk.share;

import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.replica.ObjectStore;
import java.io.IOException;
import java.util.Comparator;
import java.util.Optional;

/** A pack that housekeeping or a new fork may use as it is, instead of writing its objects again: the replica's own, or a relative's. */
public sealed interface PackCandidate {
    String name();

    PackKind kind();

    long bytes();

    /** Whether two or more replicas had the file when the work began. */
    boolean shared();

    /** Empty if the index is damaged or gone. */
    Optional<CheckedIndex> index() throws IOException;

    /** Makes the pack ready for use. Returns empty if that is not possible. */
    Optional<ReusedPack> reuse(CheckedIndex index, ObjectStore store, ScratchDirectory links) throws IOException;

    /**
     * The order of preference, which relatives have in common, so that they settle on the same files. Larger packs come first. A pack
     * counts for more if it is shared already, and for less if only this replica has it, so none is changed for one that is barely larger.
     */
    static Comparator<PackCandidate> bestFirst() {
        return Comparator.comparingDouble(PackCandidate::weight).reversed().thenComparing(PackCandidate::name);
    }

    private double weight() {
        if (shared()) {
            return bytes() * 1.5;
        }
        return this instanceof Own ? bytes() / 1.5 : bytes();
    }

    /** A pack that the replica has. */
    record Own(StoredPack pack, long bytes, boolean shared) implements PackCandidate {
        @Override
        public String name() {
            return pack.name();
        }

        @Override
        public PackKind kind() {
            return pack.kind();
        }

        @Override
        public Optional<CheckedIndex> index() throws IOException {
            return pack.index();
        }

        /** Only good bitmaps prove that a base pack is self-contained. */
        @Override
        public Optional<ReusedPack> reuse(CheckedIndex index, ObjectStore store, ScratchDirectory links)
                throws IOException {
            return kind() != PackKind.BASE || store.history().recheck()
                    ? Optional.of(new ReusedPack.Kept(pack, index, bytes))
                    : Optional.empty();
        }
    }

    /** A pack that the replica would have to link. */
    record OfRelative(RelativePack pack, long bytes, boolean shared) implements PackCandidate {
        @Override
        public String name() {
            return pack.name();
        }

        @Override
        public PackKind kind() {
            return pack.kind();
        }

        @Override
        public Optional<CheckedIndex> index() throws IOException {
            return pack.index();
        }

        @Override
        public Optional<ReusedPack> reuse(CheckedIndex index, ObjectStore store, ScratchDirectory links)
                throws IOException {
            return pack.link(index, store, links).map(linked -> new ReusedPack.Linked(linked, index, bytes));
        }
    }
}

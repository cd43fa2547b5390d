package dev.holdfast.disk.replica;

import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.pack.PackLimits;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.io.function.IOStream;
import org.apache.commons.io.function.IOSupplier;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.RevWalk;

/**
 * The pack that a replica sends to another replica, to a fork or into a backup. JGit chooses its objects, using bitmaps and stopping early
 * at what the receiver has. That keeps every stored delta, and copies the base pack whole.
 *
 * <p>If either side lacks the memory for that, the pack is written in <i>parts</i>, which are cut from an {@link ObjectOrder}. It is still
 * one ordinary pack, but only one part's objects are in memory at a time. Each part but the last has the same number of objects. A part
 * refers only to itself, to earlier parts and to what the receiver has. So a receiver that knows the number can check and store one part at
 * a time too. Parts make the pack larger, since a delta whose base is in another part is sent as a whole object.
 *
 * <p>Every method may block. Not thread-safe.
 */
public final class OutgoingPack {
    /** A part has an eighth of the objects that a node could check at once. Writing or checking it takes a tenth of the heap. */
    private static final int PART_DIVISOR = 8;

    private final ObjectStore store;
    private final int maxPackObjects;
    private final int partObjects;
    private final boolean lacksSomeWant;

    /** Each part is made only when it is about to be written. */
    private final List<IOSupplier<Part>> parts = new ArrayList<>();

    private int objects;

    /** The chosen objects of one part. Closing it gives their memory back. */
    private record Part(MeteredReader reader, PackWriter writer) implements AutoCloseable {
        static Part empty(ObjectStore store) {
            MeteredReader reader = store.meteredReader();
            PackWriter writer = new PackWriter(JGitSetup.packing(), reader);
            writer.setUseBitmaps(true);
            writer.setUseCachedPacks(true);
            // The reader already checks what is copied. A validating writer would never copy a pack whole.
            writer.setReuseValidatingObjects(false);
            writer.setIndexDisabled(true);
            return new Part(reader, writer);
        }

        @Override
        public void close() {
            writer.close();
            reader.close();
        }
    }

    /**
     * Chooses the {@code wants} that are here, down to the {@code haves}. The pack must be written within the same work on the store.
     *
     * @param maxPackObjects the most objects that the receiver can check at once
     */
    public OutgoingPack(ObjectStore store, Collection<ObjectId> wants, Collection<Sha> haves, int maxPackObjects)
            throws IOException {
        this.store = store;
        this.maxPackObjects = maxPackObjects;
        this.partObjects = Math.min(largestPart(), maxPackObjects / PART_DIVISOR);
        Set<ObjectId> wanted;
        try (ObjectReader reader = store.unmeteredReader()) {
            wanted = IOStream.of(wants).filter(reader::has).collect(Collectors.toSet());
        }
        this.lacksSomeWant = wanted.size() < wants.size();
        plan(wanted, store.present(haves));
    }

    /** The most objects that this node puts into a part, or is sent in one. */
    public static int largestPart() {
        return Math.min(1 << 24, PackLimits.objectsWithinBudget() / PART_DIVISOR);
    }

    /** The number of objects in each part, or empty if the pack is a single part. */
    public OptionalInt partObjects() {
        return parts.size() > 1 ? OptionalInt.of(partObjects) : OptionalInt.empty();
    }

    /**
     * Fails after the pack if damage may be hiding the wants that were left out.
     *
     * @param extraBlobs files that end the pack, as blobs that the replica does not store
     */
    public void write(OutputStream out, Path... extraBlobs) throws IOException {
        JoinedPack pack = new JoinedPack(out, objects + extraBlobs.length);
        for (IOSupplier<Part> next : parts) {
            try (Part part = next.get()) {
                pack.append(part.writer());
            }
        }
        for (Path blob : extraBlobs) {
            pack.appendBlob(blob);
        }
        pack.finish();
        if (lacksSomeWant) {
            store.packs().requireIndexes();
        }
    }

    /** A walk that fills the heap stalls the whole node. So JGit first gets a little memory, and more only if a count shows it will do. */
    private void plan(Set<ObjectId> wants, Set<ObjectId> haves) throws IOException {
        long littleMemory = (long) partObjects * MeteredReader.bytesToPack(Constants.OBJ_COMMIT);
        if (planSinglePart(wants, haves, littleMemory) || planPartsUnlessAllMayFit(wants, haves)) {
            return;
        }
        if (!planSinglePart(wants, haves, Long.MAX_VALUE)) {
            planParts(ObjectOrder.of(store, wants, haves));
        }
    }

    private boolean planPartsUnlessAllMayFit(Set<ObjectId> wants, Set<ObjectId> haves) throws IOException {
        ObjectOrder order = ObjectOrder.of(store, wants, haves);
        if (order.size() > partObjects
                && order.size() <= maxPackObjects
                && leastClaimOfJGit(order) <= store.resources().memoryCapacity()) {
            order.discard();
            return false;
        }
        planParts(order);
        return true;
    }

    /** The objects of a pack with bitmaps cost nothing, if that pack is copied whole. */
    private long leastClaimOfJGit(ObjectOrder order) throws IOException {
        Optional<Bitmaps> bitmaps = store.history().bitmaps();
        ObjectIdSet free = bitmaps.isPresent() ? bitmaps.get().pack().requireIndex() : id -> false;
        return IntStream.range(0, order.size())
                .filter(place -> !free.contains(order.id(place)))
                .mapToLong(place -> MeteredReader.bytesToPack(order.type(place)))
                .sum();
    }

    /** Returns false if either side lacks the memory for all the objects at once, or if JGit cannot parse one of them. */
    private boolean planSinglePart(Set<ObjectId> wants, Set<ObjectId> haves, long maxBytes) {
        Part part = Part.empty(store);
        try {
            part.reader().limitTo(maxBytes);
            part.writer().preparePack(NullProgressMonitor.INSTANCE, wants, haves);
            part.reader().limitTo(Long.MAX_VALUE);
            if (part.writer().getObjectCount() <= maxPackObjects) {
                objects = (int) part.writer().getObjectCount();
                parts.add(() -> part);
            }
        } catch (Problem problem) {
            if (problem.code() != ErrorCode.TOO_LARGE && problem.code() != ErrorCode.RESOURCE_EXHAUSTED) {
                throw problem;
            }
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException unparseable) {
            // If the cause is damage or a failing disk instead, the other walk meets it too.
        } finally {
            if (parts.isEmpty()) {
                part.close();
            }
        }
        return !parts.isEmpty();
    }

    private void planParts(ObjectOrder order) {
        objects = order.size();
        for (int next = 0; next < objects; next += partObjects) {
            int first = next;
            parts.add(() -> slice(order, first, Math.min(objects, first + partObjects)));
        }
    }

    private Part slice(ObjectOrder order, int first, int end) throws IOException {
        Part part = Part.empty(store);
        try (RevWalk walk = new RevWalk(part.reader())) {
            // Git reads a pack fastest if its newest objects come first.
            for (int place = end - 1; place >= first; place--) {
                part.writer().addObject(walk.lookupAny(order.id(place), order.type(place)));
            }
            return part;
        } catch (IOException | RuntimeException e) {
            part.close();
            throw e;
        }
    }
}

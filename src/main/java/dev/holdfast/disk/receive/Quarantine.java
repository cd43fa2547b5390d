package dev.holdfast.disk.receive;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.Disk;
import dev.holdfast.disk.LimitedInputStream;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.deltas.ParsedEntry;
import dev.holdfast.disk.pack.IncomingPack;
import dev.holdfast.disk.pack.LinkCollector;
import dev.holdfast.disk.pack.PackBuffer;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.PackLimits;
import dev.holdfast.disk.pack.PackOrigin;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.OutgoingPack;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.Function;
import org.eclipse.jgit.errors.LargeObjectException;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.util.sha1.Sha1CollisionException;

/**
 * The only way for objects from outside to enter a replica.
 *
 * <ol>
 *   <li>Receive, check and index the pack outside the store.
 *   <li>Check that each object which the pack refers to is in the pack, or is already stored and has the expected type.
 *   <li>Under the replica's lock, check again that those objects are stored, since pruning may have run. Check that the pack,
 *       which has grown if it was thin, fits the {@link Quota}. Then install it.
 * </ol>
 *
 * A refused pack leaves nothing behind. A pack that was written in parts takes these steps once for each part, so a refusal or a crash may
 * leave its first parts. They have their complete history, and nothing refers to them. When the copy is tried again, it does
 * not store those parts twice.
 */
@Singleton
public class Quarantine {
    /** Saves inflating every file of a large directory on each push. An object's ID fixes its type, so no entry is ever stale. */
    private final Cache<ObjectId, Integer> knownTypes =
            Caffeine.newBuilder().maximumSize(50_000).executor(Runnable::run).build();

    private final PackResources resources;
    private final Disk disk;
    private final long maxPackBytes;

    Quarantine(PackResources resources, Disk disk, Settings settings) {
        this.resources = resources;
        this.disk = disk;
        this.maxPackBytes = settings.storage().maxPackBytes();
    }

    /** Blocks until the pack is synced, and returns the number of its objects. A bad pack fails with {@code invalid_argument}. */
    public int admit(OpenReplica replica, InputStream pack, PackOrigin origin) throws IOException {
        return admit(replica, pack, origin, Quota.NONE);
    }

    /** As {@link #admit(OpenReplica, InputStream, PackOrigin)}, but new objects that pass the quota fail with {@code too_large}. */
    public int admit(OpenReplica replica, InputStream pack, PackOrigin origin, Quota quota) throws IOException {
        return admit(replica, pack, origin, quota, origin == PackOrigin.CLIENT ? maxPackBytes : Long.MAX_VALUE);
    }

    int admit(OpenReplica replica, InputStream content, PackOrigin origin, Quota quota, long maxBytes)
            throws IOException {
        ObjectStore store = requireWritable(replica);
        InputStream pack = quota.limit(content, replica);
        try (PackFiles.TemporaryPack arrival = store.packs().files().arrival()) {
            Path file = PackFiles.part(arrival.pack(), PackFiles.PACK);
            if (origin == PackOrigin.REPLICA) {
                spool(pack, file);
                return admitSpooled(replica, arrival.pack(), origin, quota);
            }
            try (PackLimits limits = resources.limits(origin);
                    ObjectReader stored = store.unmeteredReader();
                    IncomingPack incoming = IncomingPack.arriving(
                            stored,
                            new LimitedInputStream(pack, bytes -> requirePackFits(bytes, maxBytes)),
                            PackBuffer.create(file, disk::sparingReserve),
                            limits)) {
                return checkAndInstall(replica, incoming, arrival.pack(), origin, quota, limits);
            }
        } catch (IOException e) {
            disk.rethrowIfFull(e);
            throw e;
        }
    }

    /**
     * As {@link #admit}, for an {@link OutgoingPack}.
     *
     * @param partObjects the number of objects in each part, or empty if the pack is a single part
     */
    public void admitCopy(OpenReplica replica, InputStream pack, PackOrigin origin, OptionalInt partObjects)
            throws IOException {
        admitCopy(replica, pack, origin, partObjects, Quota.NONE);
    }

    /** As {@link #admitCopy(OpenReplica, InputStream, PackOrigin, OptionalInt)}, for objects that a client asks for from a fork. */
    public void admitCopy(
            OpenReplica replica, InputStream pack, PackOrigin origin, OptionalInt partObjects, Quota quota)
            throws IOException {
        if (partObjects.isEmpty()) {
            admit(replica, pack, origin, quota);
            return;
        }
        ObjectStore store = requireWritable(replica);
        try (ScratchDirectory work = store.packs().files().scratch()) {
            List<Path> parts = spoolParts(quota.limit(pack, replica), partObjects.getAsInt(), work.directory());
            store.changes().withoutNewRepacks(() -> {
                for (Path part : parts) {
                    admitSpooled(replica, part, origin, quota);
                }
            });
        } catch (IOException e) {
            disk.rethrowIfFull(e);
            throw e;
        }
    }

    ObjectStore requireWritable(OpenReplica replica) throws IOException {
        disk.requireRoom();
        replica.objects().packs().requireUndamaged();
        return replica.objects();
    }

    /**
     * A replica's pack is written to disk completely before memory is claimed for parsing it. The sender holds its own claim until then,
     * and may be this very node, or a node that is copying from this one. Claiming earlier could leave each waiting for the other.
     */
    private int admitSpooled(OpenReplica replica, Path pack, PackOrigin origin, Quota quota) throws IOException {
        Path file = PackFiles.part(pack, PackFiles.PACK);
        try (PackLimits limits = resources.limits(origin);
                ObjectReader stored = replica.objects().unmeteredReader();
                IncomingPack incoming = IncomingPack.spooled(
                        stored, FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE), limits)) {
            limits.waitForMemory();
            return checkAndInstall(replica, incoming, pack, origin, quota, limits);
        }
    }

    private int checkAndInstall(
            OpenReplica replica, IncomingPack incoming, Path target, PackOrigin origin, Quota quota, PackLimits limits)
            throws IOException {
        ObjectStore store = replica.objects();
        DangerCheck dangers = new DangerCheck(store, limits);
        List<TypedObjectSet.Link> external =
                parse(incoming, origin == PackOrigin.CLIENT ? dangers::collector : LinkCollector::new);
        if (!incoming.objects().isEmpty()) {
            incoming.seal();
            disk.write(PackFiles.part(target, PackFiles.INDEX), incoming.scan()::writeIndex);
            // Learning an object's type can mean building a large file, so it is done before taking the lock.
            requirePresent(store, external);
            requireTypes(store, external);
            dangers.find(target, external).ifPresent(danger -> {
                throw new RefusedPack(danger);
            });
            long bytes = Files.size(PackFiles.part(target, PackFiles.PACK));
            replica.lock().runPatiently(() -> {
                requirePresent(store, external);
                boolean fits = quota.hasRoomFor(bytes, replica);
                if ((origin == PackOrigin.REPLICA || !fits) && store.changes().keepIfAllStored(incoming.objects())) {
                    return;
                }
                if (!fits) {
                    throw quota.exceeded(replica);
                }
                store.changes().install(target, external);
                replica.usage().noteArrival(bytes);
            });
            resources.noteChanged(store.id());
        }
        return incoming.objects().size();
    }

    private List<Path> spoolParts(InputStream pack, int partObjects, Path directory) throws IOException {
        List<Path> parts = new ArrayList<>();
        try (PackSplitter splitter = new PackSplitter(pack)) {
            while (splitter.hasNext()) {
                Path part = PackKind.INCOMING.newName(directory);
                try (OutputStream out = disk.create(PackFiles.part(part, PackFiles.PACK))) {
                    splitter.writeNext(partObjects, out);
                }
                parts.add(part);
            }
            splitter.finish();
        }
        return parts;
    }

    /** A pack that arrived whole is used even if its stream then fails. The caller meets that failure when it reads on. */
    private void spool(InputStream pack, Path file) throws IOException {
        try (OutputStream out = disk.create(file)) {
            pack.transferTo(out);
        } catch (Problem failure) {
            try (FileChannel arrived = FileChannel.open(file)) {
                if (!Checksums.intact(arrived)) {
                    throw failure;
                }
            }
        }
    }

    /** Parses the pack, and returns the objects that it refers to but does not hold. */
    private List<TypedObjectSet.Link> parse(IncomingPack parser, Function<TypedObjectSet, LinkCollector> collector) {
        TypedObjectSet links = new TypedObjectSet();
        try {
            parser.read(collector.apply(links), resources.assistants());
            List<TypedObjectSet.Link> external = new ArrayList<>();
            TypedObjectSet inPack = new TypedObjectSet();
            for (ParsedEntry entry : parser.objects()) {
                TypedObjectSet.Link object = inPack.add(entry, entry.getType());
                // A thin pack's bases are copied into it unread. What a base refers to is certain to stay only while
                // the stored base does, so the pack depends on each base.
                if (entry.form() == ParsedEntry.Form.APPENDED) {
                    external.add(object);
                }
            }
            for (TypedObjectSet.Link link : links) {
                if (inPack.contains(link)) {
                    inPack.add(link, link.type());
                } else {
                    external.add(link);
                }
            }
            return external;
        } catch (IOException
                | IllegalArgumentException
                | IndexOutOfBoundsException
                | NegativeArraySizeException
                | Sha1CollisionException e) {
            disk.requireRoom();
            disk.rethrowIfFull(e);
            throw new RefusedPack(Objects.toString(e.getMessage(), "it ends early"));
        } catch (OutOfMemoryError | LargeObjectException e) {
            throw Cause.RESOURCE_EXHAUSTED.because(
                    "The pack needs more memory than this node has free. Try again, or give the node more.");
        }
    }

    private static void requirePresent(ObjectStore store, List<TypedObjectSet.Link> external) throws IOException {
        for (TypedObjectSet.Link link : external) {
            if (!store.packs().holds(link)
                    && !store.absent(List.of(Sha.of(link))).isEmpty()) {
                throw new RefusedPack("its history is incomplete: the " + Constants.typeString(link.type()) + " "
                        + link.name() + " is missing");
            }
        }
    }

    private void requireTypes(ObjectStore store, List<TypedObjectSet.Link> external) throws IOException {
        try (ObjectReader reader = store.unmeteredReader()) {
            for (TypedObjectSet.Link link : external) {
                Integer known = knownTypes.getIfPresent(link);
                int type = known != null ? known : reader.open(link).getType();
                knownTypes.put(link.copy(), type);
                if (type != link.type()) {
                    throw new RefusedPack(link.name() + " is not a " + Constants.typeString(link.type()));
                }
            }
        }
    }

    private static void requirePackFits(long bytes, long limit) {
        if (bytes > limit) {
            throw ErrorCode.TOO_LARGE.because("The pack is larger than " + limit
                    + " bytes. Push the history in parts, or raise HOLDFAST_MAX_PACK_SIZE.");
        }
    }
}

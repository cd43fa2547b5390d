package dev.holdfast.storage;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.holdfast.config.Settings;
import dev.holdfast.packing.References;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import jakarta.inject.Singleton;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.errors.LargeObjectException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectChecker;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/**
 * The only way for objects from outside to enter a replica. A pack is indexed outside the store, and moved in
 * only if everything that it refers to is in it or already in the store. A refused pack leaves nothing behind.
 */
@Singleton
public class Quarantine {
    private static final long CHECK_ROOM_EVERY = 8 << 20;

    /** A type follows from the ID, so this is never stale. It saves inflating each file of a large directory on each push. */
    private final Cache<ObjectId, Integer> types =
            Caffeine.newBuilder().maximumSize(50_000).executor(Runnable::run).build();

    private final Set<RepositoryId> grown = ConcurrentHashMap.newKeySet();
    private final Semaphore memory = PackLimits.budget();
    private final Disk disk;
    private final long maxPackBytes;

    Quarantine(Disk disk, Settings settings) {
        this.disk = disk;
        this.maxPackBytes = settings.storage().maxPackBytes();
    }

    /** Where a pack comes from. */
    public enum Origin {
        /** Its size is limited, and each object must be well-formed. */
        CLIENT,
        /** What one replica holds, the others must take, however it came to be there. */
        REPLICA
    }

    /** Blocks until the pack is synced, and gives the number of its objects. A bad one is an {@code invalid_argument}. */
    public int admit(LocalReplica replica, InputStream pack, Origin origin) throws IOException {
        disk.requireRoom();
        ObjectStore store = replica.objects();

        try (PackFiles.Arrival arrival = store.packs().arrival();
                PackLimits limits = new PackLimits(origin, memory)) {
            Path name = arrival.pack();
            InputStream metered = new Metered(pack, origin == Origin.CLIENT ? maxPackBytes : Long.MAX_VALUE);
            try (IncomingPack incoming = new IncomingPack(store.database(), metered, name, limits)) {
                List<Links.Link> external = parse(incoming, origin);
                if (incoming.getObjectCount() > 0) {
                    incoming.store();
                    replica.lock().runPatiently(() -> {
                        requirePresent(store, external);
                        store.install(name, external);
                    });
                    grown.add(store.id());
                }
                return incoming.getObjectCount();
            }
        } catch (IOException e) {
            disk.rethrowIfFull(e);
            throw e;
        }
    }

    /** The repositories that have taken a pack since the last call. */
    public List<RepositoryId> takeGrown() {
        List<RepositoryId> taken = List.copyOf(grown);
        taken.forEach(grown::remove);
        return taken;
    }

    /** Gives what the pack refers to and does not hold. */
    private List<Links.Link> parse(IncomingPack parser, Origin origin) {
        LinkCollector collector = new LinkCollector(origin);
        parser.setObjectChecker(collector);
        try {
            parser.read();
            Links held = new Links();
            for (int i = 0; i < parser.getObjectCount(); i++) {
                held.add(parser.getObject(i), parser.getObject(i).getType());
            }
            List<Links.Link> external = new ArrayList<>();
            for (Links.Link link : collector.links) {
                if (held.contains(link)) {
                    held.add(link, link.type());
                } else {
                    external.add(link);
                }
            }
            // The bases of a thin pack are copied into it unread. What they refer to stays only as long as they do.
            for (ObjectId base : parser.getBaseObjectIds()) {
                external.add(held.get(base));
            }
            return external;
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException | NegativeArraySizeException e) {
            disk.requireRoom();
            disk.rethrowIfFull(e);
            throw refused(Objects.toString(e.getMessage(), "it ends early"));
        } catch (OutOfMemoryError | LargeObjectException e) {
            throw ErrorCode.TOO_LARGE.because(
                    "The pack needs more memory than this node has free. Try again, or push the history in parts.");
        }
    }

    private void requirePresent(ObjectStore store, List<Links.Link> external) throws IOException {
        try (ObjectReader reader = store.reader()) {
            for (Links.Link link : external) {
                if (!reader.has(link) && store.find(List.of(Sha.of(link))).isEmpty()) {
                    throw refused("its history is incomplete: the " + Constants.typeString(link.type()) + " "
                            + link.name() + " is missing");
                }
                Integer known = types.getIfPresent(link);
                int type = known != null ? known : reader.open(link).getType();
                types.put(link.copy(), type);
                if (type != link.type()) {
                    throw refused(link.name() + " is not a " + Constants.typeString(link.type()));
                }
            }
        }
    }

    private static Problem refused(String why) {
        return ErrorCode.INVALID_ARGUMENT.because("The pack is refused: " + why);
    }

    private static final class LinkCollector extends ObjectChecker {
        private final Links links = new Links();
        private final Origin origin;

        LinkCollector(Origin origin) {
            this.origin = origin;
            // Old tools wrote these, and real projects' histories have them.
            setIgnore(ErrorType.ZERO_PADDED_FILEMODE, true);
            setAllowInvalidPersonIdent(true);
        }

        @Override
        public void check(@Nullable AnyObjectId id, int type, byte[] raw) throws CorruptObjectException {
            if (origin == Origin.CLIENT) {
                super.check(id, type, raw);
            }
            try {
                References.visit(type, raw, links::add);
            } catch (IOException e) {
                throw new CorruptObjectException(e.getMessage(), e);
            }
        }
    }

    /** Stops a pack that is too large, or would fill the disk, as it arrives. */
    private final class Metered extends FilterInputStream {
        private final long limit;
        private long count;

        Metered(InputStream in, long limit) {
            super(in);
            this.limit = limit;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            int read = super.read(bytes, offset, length);
            long before = count;
            count += Math.max(read, 0);
            if (count > limit) {
                throw ErrorCode.TOO_LARGE.because("The pack is larger than " + limit
                        + " bytes. Push the history in parts, or raise HOLDFAST_MAX_PACK_SIZE.");
            }
            if (count / CHECK_ROOM_EVERY > before / CHECK_ROOM_EVERY) {
                disk.requireRoom();
            }
            return read;
        }
    }
}

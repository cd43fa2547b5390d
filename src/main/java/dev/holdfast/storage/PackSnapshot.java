package dev.holdfast.storage;

import java.io.IOException;
import java.util.List;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.internal.storage.file.Pack;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectDatabase;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;

/** A replica's objects as an {@link IncomingPack} reads them. Most that it asks for are new, and JGit would look at the directory for each. */
final class PackSnapshot extends ObjectDatabase {
    private final ObjectDirectory store;
    private final List<Pack> packs;
    private final PackLimits limits;

    PackSnapshot(ObjectDirectory store, PackLimits limits) {
        this.store = store;
        this.packs = List.copyOf(store.getPacks());
        this.limits = limits;
    }

    @Override
    public ObjectReader newReader() {
        ObjectReader reader = store.newReader();
        return new ObjectReader.Filter() {
            @Override
            protected ObjectReader delegate() {
                return reader;
            }

            @Override
            public boolean has(AnyObjectId id) throws IOException {
                return mayHold(id) && reader.has(id);
            }

            /** Only a thin pack's base is opened without its type. */
            @Override
            public ObjectLoader open(AnyObjectId id) throws IOException {
                limits.checkInMemory(reader.getObjectSize(id, OBJ_ANY));
                return reader.open(id);
            }
        };
    }

    @Override
    public ObjectInserter newInserter() {
        throw new UnsupportedOperationException();
    }

    @Override
    public long getApproximateObjectCount() {
        return store.getApproximateObjectCount();
    }

    @Override
    public void close() {}

    private boolean mayHold(AnyObjectId id) {
        try {
            for (Pack pack : packs) {
                if (pack.hasObject(id)) {
                    return true;
                }
            }
            return false;
        } catch (IOException repackedMeanwhile) {
            return true;
        }
    }
}

package dev.holdfast.disk.pack;

import java.io.IOException;
import java.util.function.Supplier;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectDatabase;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/** The replica's objects, as JGit's pack parser reads them: to complete a thin pack, and to check for hash collisions. */
final class ThinPackBases extends ObjectDatabase {
    private final Supplier<ObjectReader> objects;
    private final PackLimits limits;

    ThinPackBases(Supplier<ObjectReader> objects, PackLimits limits) {
        this.objects = objects;
        this.limits = limits;
    }

    @Override
    public ObjectReader newReader() {
        return new ObjectReader.Filter() {
            private @Nullable ObjectReader reader;

            /** The reader is opened lazily, because a pack that is already stored needs no other objects. */
            @Override
            protected ObjectReader delegate() {
                if (reader == null) {
                    reader = objects.get();
                }
                return reader;
            }

            /** The parser opens only a thin pack's base without naming a type, and then loads that base into memory. */
            @Override
            public ObjectLoader open(AnyObjectId id) throws IOException {
                limits.checkInMemory(delegate().getObjectSize(id, OBJ_ANY));
                return delegate().open(id);
            }

            @Override
            public void close() {
                if (reader != null) {
                    reader.close();
                }
            }
        };
    }

    @Override
    public ObjectInserter newInserter() {
        throw new UnsupportedOperationException();
    }

    @Override
    public long getApproximateObjectCount() {
        return 0;
    }

    @Override
    public void close() {}
}

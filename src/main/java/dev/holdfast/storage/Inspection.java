package dev.holdfast.storage;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/** Reads all of a replica to see whether it is sound. */
public final class Inspection {
    private Inspection() {}

    /** Blocks. Fails with {@link Damage} unless every pack has its checksum and every ref has its whole history. */
    public static void run(LocalReplica replica) throws IOException {
        ObjectStore store = replica.objects();
        // Forgets the packs that JGit has given up on: an operator may have put them right.
        store.database().close();
        PackCopy.send(replica, OutputStream.nullOutputStream());
        store.reading(() -> {
            List<ObjectId> tips = new ArrayList<>();
            replica.refs().visible().values().forEach(ref -> tips.add(ref.getObjectId()));
            replica.refs().forEachKeptCommit(tips::add);
            try (ObjectReader reader = store.reader()) {
                Links.closure(reader, tips, id -> false);
            }
        });
    }
}

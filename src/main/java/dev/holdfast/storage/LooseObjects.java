package dev.holdfast.storage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/** Holdfast writes only packs. Loose objects, as an adopted repository has them, are packed before anything else looks at its files. */
final class LooseObjects {
    /** The name of a directory of loose objects. */
    static final Pattern FAN_OUT = Pattern.compile("[0-9a-f]{2}");

    private LooseObjects() {}

    static void pack(LocalReplica replica) throws IOException {
        ObjectStore store = replica.objects();
        Map<ObjectId, Path> loose = new HashMap<>();
        for (Path directory : DurableFiles.list(replica.directory().resolve("objects"))) {
            if (FAN_OUT.matcher(directory.getFileName().toString()).matches()) {
                for (Path file : DurableFiles.list(directory)) {
                    String name = directory.getFileName().toString() + file.getFileName();
                    if (ObjectId.isId(name)) {
                        loose.put(ObjectId.fromString(name), file);
                    }
                }
            }
        }
        if (!loose.isEmpty()) {
            try (ObjectReader reader = store.reader()) {
                Repack.store(store, reader, Repack.typed(reader, loose.keySet()));
            }
            for (Path file : loose.values()) {
                Files.deleteIfExists(file);
            }
            store.database().close();
        }
    }
}

package dev.holdfast.disk.fork;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.DurableFiles;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.commons.io.function.IOConsumer;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;

/**
 * The file {@code holdfast-outlines}, in which housekeeping leaves the {@link PackOutline}s of a replica's packs. For each pack it holds
 * the two IDs of the key, the counted roots, and the counted exits with their types. It ends in its SHA-1. A file that is damaged, gone or
 * out of date only makes a fork slower. Every method blocks.
 */
final class OutlineFile {
    private static final String FILE = "holdfast-outlines";

    private OutlineFile() {}

    static Map<PackOutline.Key, PackOutline> read(Path replica) throws IOException {
        Optional<byte[]> intact = Checksums.read(DurableFiles.openIfThere(replica.resolve(FILE)));
        ByteBuffer in = ByteBuffer.wrap(intact.orElse(new byte[0]));
        Map<PackOutline.Key, PackOutline> outlines = new HashMap<>();
        while (in.remaining() > Checksums.LENGTH) {
            PackOutline.Key key = new PackOutline.Key(readId(in), readId(in));
            List<ObjectId> roots = readList(in, () -> readId(in));
            List<PackOutline.Exit> exits = readList(in, () -> new PackOutline.Exit(readId(in), in.get()));
            outlines.put(key, new PackOutline(roots, exits));
        }
        return outlines;
    }

    static void write(Path replica, Map<PackOutline.Key, PackOutline> outlines) throws IOException {
        if (outlines.isEmpty()) {
            Files.deleteIfExists(replica.resolve(FILE));
            return;
        }
        DurableFiles.replace(replica.resolve(FILE), file -> {
            DigestOutputStream hashed = new DigestOutputStream(file, Constants.newMessageDigest());
            for (Map.Entry<PackOutline.Key, PackOutline> entry : outlines.entrySet()) {
                entry.getKey().packChecksum().copyRawTo(hashed);
                entry.getKey().baseTip().copyRawTo(hashed);
                writeList(hashed, entry.getValue().roots(), root -> root.copyRawTo(hashed));
                writeList(hashed, entry.getValue().exits(), exit -> {
                    exit.id().copyRawTo(hashed);
                    hashed.write(exit.type());
                });
            }
            file.write(hashed.getMessageDigest().digest());
        });
    }

    private static <T> void writeList(OutputStream out, List<T> items, IOConsumer<T> writeItem) throws IOException {
        new DataOutputStream(out).writeInt(items.size());
        IOConsumer.forEach(items, writeItem);
    }

    private static <T> List<T> readList(ByteBuffer in, Supplier<T> readItem) {
        List<T> items = new ArrayList<>();
        for (int left = in.getInt(); left > 0; left--) {
            items.add(readItem.get());
        }
        return items;
    }

    private static ObjectId readId(ByteBuffer in) {
        byte[] id = new byte[Constants.OBJECT_ID_LENGTH];
        in.get(id);
        return ObjectId.fromRaw(id);
    }
}

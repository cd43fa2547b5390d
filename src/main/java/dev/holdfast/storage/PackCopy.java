package dev.holdfast.storage;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.eclipse.jgit.lib.Constants;

/**
 * A whole object store as a stream of its pack files, unparsed: for each an extension, a length and the bytes, with a
 * pack's index after its other parts, and an empty extension at the end. Each file ends in the SHA-1 of the rest of it,
 * which both ends check, so damage is never copied.
 */
public final class PackCopy {
    private static final List<String> PARTS = List.of(PackFiles.PACK, PackFiles.BITMAP, PackFiles.INDEX);

    private PackCopy() {}

    private record Part(String name, String extension, FileChannel file) {}

    /** Sends the packs that there are now. They are opened at once, so housekeeping cannot take them away. */
    public static void send(LocalReplica replica, OutputStream stream) throws IOException {
        List<Part> parts = new ArrayList<>();
        try {
            LooseObjects.pack(replica);
            replica.lock().runPatiently(() -> open(replica.objects(), parts));
            DataOutputStream out = new DataOutputStream(stream);
            for (Part part : parts) {
                out.writeUTF(part.extension());
                out.writeLong(part.file().size());
                if (!copy(Channels.newInputStream(part.file()), part.file().size(), out)) {
                    throw new Damage(
                            ReplicaState.CORRUPT, replica.objects().id(), part.name() + " has the wrong checksum");
                }
            }
            out.writeUTF("");
        } finally {
            for (Part part : parts) {
                part.file().close();
            }
        }
    }

    static void receive(InputStream stream, Path packDirectory, Disk disk) throws IOException {
        DataInputStream in = new DataInputStream(stream);
        Path pack = PackFiles.newName(packDirectory);
        for (String extension = in.readUTF(); PARTS.contains(extension); extension = in.readUTF()) {
            disk.requireRoom();
            long length = in.readLong();
            DurableFiles.write(PackFiles.part(pack, extension), out -> {
                if (!copy(in, length, out)) {
                    throw new IOException("a copied pack has the wrong checksum");
                }
            });
            pack = extension.equals(PackFiles.INDEX) ? PackFiles.newName(packDirectory) : pack;
        }
    }

    /** Whether each file that a pack has ends in its checksum. */
    static boolean allIntact(Path pack) throws IOException {
        for (String extension : PARTS) {
            Path file = PackFiles.part(pack, extension);
            if (isDue(file, extension) && !intact(file)) {
                return false;
            }
        }
        return true;
    }

    static boolean intact(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return copy(in, Files.size(file), OutputStream.nullOutputStream());
        }
    }

    /** Only a main pack has bitmaps. */
    private static boolean isDue(Path file, String extension) {
        return !extension.equals(PackFiles.BITMAP) || Files.exists(file);
    }

    private static void open(ObjectStore store, List<Part> parts) throws IOException {
        for (Path pack : store.wholePacks()) {
            for (String extension : PARTS) {
                Path file = PackFiles.part(pack, extension);
                if (isDue(file, extension)) {
                    parts.add(new Part(file.getFileName().toString(), extension, FileChannel.open(file)));
                }
            }
        }
    }

    /** Tells whether the checksum is right. A wrong one is not passed on. */
    private static boolean copy(InputStream in, long length, OutputStream out) throws IOException {
        MessageDigest digest = Constants.newMessageDigest();
        byte[] buffer = new byte[Streams.CHUNK];
        for (long left = length - Constants.OBJECT_ID_LENGTH; left > 0; ) {
            int read = in.read(buffer, 0, (int) Math.min(buffer.length, left));
            if (read < 0) {
                throw new EOFException("a pack ends early");
            }
            digest.update(buffer, 0, read);
            out.write(buffer, 0, read);
            left -= read;
        }
        byte[] checksum = digest.digest();
        boolean right = Arrays.equals(checksum, in.readNBytes(checksum.length));
        if (right) {
            out.write(checksum);
        }
        return right;
    }
}

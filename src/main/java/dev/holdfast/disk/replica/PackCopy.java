package dev.holdfast.disk.replica;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.Disk;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackList;
import dev.holdfast.disk.pack.StoredPack;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The stream that copies a whole object store to a new replica, as unparsed files. Each file is sent as a name, a length and the bytes. An
 * empty name ends the stream. Each file ends in its own SHA-1, which both nodes check, so damage is never copied.
 */
public final class PackCopy {
    private static final Pattern PACK_FILE = Pattern.compile("pack-[^/]+\\.(pack|idx|bitmap)");

    private PackCopy() {}

    /** Sends the packs that exist now. Housekeeping does not delete their files before the copy has ended. */
    public static void send(OpenReplica replica, OutputStream stream) throws IOException {
        ObjectStore store = replica.objects();
        store.packs().requireUndamagedOnDisk();
        List<StoredPack> packs = new ArrayList<>();
        store.runLocked(() -> packs.addAll(store.packs().all()));
        DataOutputStream out = new DataOutputStream(stream);
        for (StoredPack pack : packs) {
            send(pack, PackFiles.PACK, out);
            send(pack, PackFiles.INDEX, out);
        }
        // The history indexes are optional. Without them the copy is only slower, until it has built its own.
        Optional<StoredPack> base = store.packs().base().filter(packs::contains);
        if (base.isPresent() && store.history().recheck()) {
            send(base.get(), PackFiles.BITMAP, out);
            try (FileChannel graph = FileChannel.open(store.history().graphPath())) {
                if (!send(CommitGraphFile.NAME, graph, out)) {
                    throw new IOException("its commit graph has the wrong checksum");
                }
            }
        }
        out.writeUTF("");
    }

    static void receive(InputStream stream, Path replica, PackList list, Disk disk) throws IOException {
        DataInputStream in = new DataInputStream(stream);
        for (String name = in.readUTF(); !name.isEmpty(); name = in.readUTF()) {
            long length = in.readLong();
            disk.requireRoom(length);
            Path file = destination(replica, name);
            disk.write(file, out -> {
                if (!Checksums.copy(in, length, out)) {
                    throw new IOException("a copied file is cut short, or has the wrong checksum");
                }
            });
            if (name.endsWith(PackFiles.PACK)) {
                list.add(file.resolveSibling(name.substring(0, name.lastIndexOf('.'))));
            }
        }
    }

    private static Path destination(Path replica, String name) throws IOException {
        if (name.equals(CommitGraphFile.NAME)) {
            return CommitGraphFile.in(replica);
        }
        if (!PACK_FILE.matcher(name).matches()) {
            throw new IOException("a copied file is not a pack's");
        }
        return PackFiles.directoryIn(replica).resolve(name);
    }

    private static void send(StoredPack pack, String extension, DataOutputStream out) throws IOException {
        try (FileChannel file =
                pack.open(extension).orElseThrow(() -> pack.damaged("has lost its " + extension + " file"))) {
            if (!send(pack.name() + extension, file, out)) {
                throw pack.damaged("has the wrong checksum in its " + extension + " file");
            }
        }
    }

    private static boolean send(String name, FileChannel file, DataOutputStream out) throws IOException {
        out.writeUTF(name);
        out.writeLong(file.size());
        return Checksums.copy(Channels.newInputStream(file), file.size(), out);
    }
}

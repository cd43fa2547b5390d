package dev.holdfast.disk.pack;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.DurableFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.eclipse.jgit.lib.ObjectId;

/**
 * The file {@code holdfast-packs}, which has a line for each pack that a replica should have: its name, its checksum, and a CRC of the
 * line. Without the list, nobody would notice a pack that vanished with its index, or another repository's pack in its place.
 *
 * <p>A line is added after its pack is installed, and removed before its pack is deleted. So a pack without a line is harmless, and is
 * given one. Losing the file, or a line that is not yet synced, loses no data.
 */
public final class PackList {
    public static final String FILE = "holdfast-packs";

    private final Path file;
    private final long origin;

    /** The repository's {@code origin} is part of each CRC, so no line of another repository's list is valid. */
    public PackList(Path replica, long origin) {
        this.file = replica.resolve(FILE);
        this.origin = origin;
    }

    /** Whether the directory lists a pack of the repository with this origin. */
    public static boolean belongsTo(Path replica, long origin) throws IOException {
        return !new PackList(replica, origin).read().isEmpty();
    }

    /** Reads the checksum for each pack's name. Damaged lines are skipped. */
    Map<String, ObjectId> read() throws IOException {
        Map<String, ObjectId> packs = new LinkedHashMap<>();
        if (Files.exists(file)) {
            for (String line : Files.readAllLines(file, StandardCharsets.ISO_8859_1)) {
                String[] fields = line.split(" ", -1);
                if (fields.length == 3 && line.equals(line(fields[0], fields[1]))) {
                    packs.put(fields[0], ObjectId.fromString(fields[1]));
                }
            }
        }
        return packs;
    }

    /** Lists a pack that has just been written or checked, and returns its checksum. */
    public ObjectId add(Path pack) throws IOException {
        try (FileChannel opened = FileChannel.open(PackFiles.part(pack, PackFiles.PACK))) {
            ObjectId checksum = Checksums.trailer(opened);
            add(pack.getFileName().toString(), checksum);
            return checksum;
        }
    }

    /** The newline is written before the line, so that an earlier line that was cut short does not spoil this one. */
    public synchronized void add(String name, ObjectId checksum) throws IOException {
        Files.writeString(
                file, "\n" + line(name, checksum.name()), StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }

    synchronized void replace(Map<String, ObjectId> packs) throws IOException {
        String lines = packs.entrySet().stream()
                .map(pack -> "\n" + line(pack.getKey(), pack.getValue().name()))
                .collect(Collectors.joining());
        DurableFiles.replace(file, out -> out.write(lines.getBytes(UTF_8)));
    }

    private String line(String name, String checksum) {
        return name + " " + checksum + " " + Checksums.crc(origin + name + checksum);
    }
}

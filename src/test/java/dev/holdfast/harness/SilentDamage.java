package dev.holdfast.harness;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/**
 * Damage to one file of a replica, or to two that are swapped, as a failing disk does it. A file is changed in place and
 * keeps its modification time, so nothing tells a running node to read it again.
 */
public final class SilentDamage {
    private final Map<Path, byte[]> originals = new HashMap<>();
    private final Map<Path, byte[]> damaged = new HashMap<>();
    private String description = "";

    public enum Way {
        FLIPPED_BIT,
        CUT_SHORT,
        GONE,
        /** With another file of its kind: one of the same replica, or a copy of another repository's. */
        SWAPPED
    }

    private SilentDamage() {}

    /**
     * Damages a file of this kind, chosen at random.
     *
     * @param stranger a replica of another repository, which is only read
     * @throws NoSuchFileException if there is no such file, or the node removed it before it was damaged
     */
    public static SilentDamage inflict(ReplicaFile kind, Way way, Path replica, Path stranger, Random random)
            throws IOException {
        List<Path> files = new ArrayList<>(kind.in(replica));
        Path file = draw(files, replica + " has no " + kind, random);
        byte[] bytes = Files.readAllBytes(file);
        SilentDamage damage = new SilentDamage();
        damage.originals.put(file, bytes);
        damage.description = replica.relativize(file) + " of " + bytes.length + " bytes "
                + switch (way) {
                    case FLIPPED_BIT -> damage.flip(file, random.nextInt(bytes.length), random.nextInt(8));
                    case CUT_SHORT -> damage.cut(file, random.nextInt(bytes.length));
                    case GONE -> remove(file);
                    case SWAPPED ->
                        !files.isEmpty() && random.nextInt(3) > 0
                                ? damage.exchange(file, files.get(random.nextInt(files.size())))
                                : damage.copyOver(
                                        file,
                                        draw(new ArrayList<>(kind.in(stranger)), stranger + " has no " + kind, random));
                };
        return damage;
    }

    /** Flips a bit in the middle of a file, in place, as a disk would. Every hard link to the file then has the damage. */
    public static void rot(Path file) {
        Unchecked.run(() -> flipBit(file, (int) Files.size(file) / 2, 0));
    }

    public static void flipBit(Path file, int offset, int bit) throws IOException {
        byte flipped = (byte) (Files.readAllBytes(file)[offset] ^ (1 << bit));
        inPlace(file, channel -> channel.write(ByteBuffer.wrap(new byte[] {flipped}), offset));
    }

    public Set<Path> files() {
        return originals.keySet();
    }

    /** Whether a file still holds the damaged bytes. A file that is gone does not count. */
    public boolean remains() {
        return damaged.entrySet().stream().anyMatch(file -> holds(file.getKey(), file.getValue()));
    }

    /** Puts the original files back under their names, as an operator would from a backup. */
    public void putBack() {
        originals.forEach((file, bytes) -> Unchecked.run(() ->
                Files.move(Files.write(file.resolveSibling("put-back"), bytes), file, StandardCopyOption.ATOMIC_MOVE)));
    }

    @Override
    public String toString() {
        return description;
    }

    private String flip(Path file, int offset, int bit) throws IOException {
        byte[] bytes = originals.get(file).clone();
        bytes[offset] ^= (byte) (1 << bit);
        inPlace(file, channel -> channel.write(ByteBuffer.wrap(bytes, offset, 1), offset));
        damaged.put(file, bytes);
        return "had bit " + bit + " of byte " + offset + " flipped";
    }

    private String cut(Path file, int length) throws IOException {
        inPlace(file, channel -> channel.truncate(length));
        damaged.put(file, Arrays.copyOf(originals.get(file), length));
        return "was cut to " + length;
    }

    private static String remove(Path file) throws IOException {
        Files.delete(file);
        return "was removed";
    }

    private String exchange(Path file, Path other) throws IOException {
        originals.put(other, Files.readAllBytes(other));
        overwrite(file, originals.get(other));
        try {
            overwrite(other, originals.get(file));
        } catch (NoSuchFileException removedByTheNode) {
            originals.remove(other);
        }
        return "was swapped with " + other.getFileName();
    }

    private String copyOver(Path file, Path foreign) throws IOException {
        overwrite(file, Files.readAllBytes(foreign));
        return "was overwritten with another repository's " + foreign.getFileName();
    }

    private void overwrite(Path file, byte[] bytes) throws IOException {
        inPlace(file, channel -> {
            channel.write(ByteBuffer.wrap(bytes), 0);
            channel.truncate(bytes.length);
        });
        if (!Arrays.equals(bytes, originals.get(file))) {
            damaged.put(file, bytes);
        }
    }

    private interface Change {
        void make(FileChannel channel) throws IOException;
    }

    private static void inPlace(Path file, Change change) throws IOException {
        FileTime modified = Files.getLastModifiedTime(file);
        file.toFile().setWritable(true);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            change.make(channel);
        }
        try {
            Files.setLastModifiedTime(file, modified);
        } catch (NoSuchFileException removedByTheNode) {
            // The damage was done, and the node may have read it.
        }
    }

    private static Path draw(List<Path> files, String ifNone, Random random) throws NoSuchFileException {
        if (files.isEmpty()) {
            throw new NoSuchFileException(ifNone);
        }
        return files.remove(random.nextInt(files.size()));
    }

    private static boolean holds(Path file, byte[] bytes) {
        return Unchecked.get(() -> {
            try {
                return Arrays.equals(Files.readAllBytes(file), bytes);
            } catch (NoSuchFileException gone) {
                return false;
            }
        });
    }
}

package dev.holdfast.damage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.eclipse.jgit.lib.Constants;

/** Flips single bits in a replica's files, and tells whether a file has been made good again. */
public final class BitRot {
    private static final int SHA_BYTES = Constants.OBJECT_ID_LENGTH;

    private BitRot() {}

    static void flip(Path file, int offset, int bit) {
        byte[] bytes = read(file);
        bytes[offset] ^= (byte) (1 << bit);
        Faults.replace(file, bytes);
    }

    static void flipMiddle(Path file) {
        flip(file, read(file).length / 2, 0);
    }

    /** Flips the last bit of an object's name in the index that lists it, so that the index is still in order. */
    static void misspellInIndex(PackDirectory packs, String sha) {
        String name = new String(HexFormat.of().parseHex(sha), ISO_8859_1);
        List<Path> listing = packs.files(".idx").stream()
                .filter(index -> text(index).contains(name))
                .toList();
        assertThat(listing).hasSize(1);
        flip(listing.get(0), text(listing.get(0)).indexOf(name) + SHA_BYTES - 1, 0);
    }

    /** Whether an index, a bitmap or a commit graph is there, and ends in the SHA-1 of all that comes before. */
    static boolean hasRightChecksum(Path file) {
        if (Files.notExists(file)) {
            return false;
        }
        byte[] bytes = read(file);
        int end = bytes.length - SHA_BYTES;
        return Arrays.equals(
                Constants.newMessageDigest().digest(Arrays.copyOf(bytes, end)),
                Arrays.copyOfRange(bytes, end, bytes.length));
    }

    /** A new stamp file makes a running node open the replica again, and so read from disk what it had cached. */
    public static void dropCaches(Repo repo) {
        Path stamp = repo.directory().resolve("holdfast-replica");
        Faults.replace(stamp, read(stamp));
    }

    private static String text(Path file) {
        return new String(read(file), ISO_8859_1);
    }

    private static byte[] read(Path file) {
        return Unchecked.get(() -> Files.readAllBytes(file));
    }
}

package dev.holdfast.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;

/** Checks a replica's files by the checksums of Git's formats, without asking its node. */
public final class FileFlaws {
    private static final int SUM = Constants.OBJECT_ID_LENGTH;
    private static final int PACK_SUM_IN_BITMAP = 12;

    private FileFlaws() {}

    /** What is wrong. A node that is rewriting the replica can cause a passing flaw, so wait for this to be empty. */
    public static List<String> of(Path replica) {
        List<String> flaws = new ArrayList<>();
        Stream.of(ReplicaFile.STAMP, ReplicaFile.PACK_LIST, ReplicaFile.REFTABLE)
                .filter(kind -> kind.in(replica).isEmpty())
                .forEach(kind -> flaws.add(replica + " has no " + kind));
        Stream.of(ReplicaFile.PACK, ReplicaFile.INDEX, ReplicaFile.BITMAP, ReplicaFile.COMMIT_GRAPH)
                .forEach(kind -> kind.in(replica).forEach(file -> Unchecked.run(() -> check(kind, file, flaws))));
        return flaws;
    }

    private static void check(ReplicaFile kind, Path file, List<String> flaws) throws IOException {
        try {
            byte[] bytes = Files.readAllBytes(file);
            if (!endsInItsChecksum(bytes)) {
                flaws.add(file + " does not match its checksum");
            } else if (!fitsItsPack(kind, file, bytes)) {
                flaws.add(file + " does not belong with the files of the same name");
            }
        } catch (NoSuchFileException gone) {
            flaws.add(gone.getFile() + " is gone");
        }
    }

    private static boolean endsInItsChecksum(byte[] bytes) {
        if (bytes.length < PACK_SUM_IN_BITMAP + SUM) {
            return false;
        }
        MessageDigest sha1 = Constants.newMessageDigest();
        sha1.update(bytes, 0, bytes.length - SUM);
        return Arrays.equals(sha1.digest(), sumAt(bytes, bytes.length - SUM));
    }

    private static boolean fitsItsPack(ReplicaFile kind, Path file, byte[] bytes) throws IOException {
        return switch (kind) {
            case PACK -> Files.size(ReplicaFile.beside(file, "idx")) > 0;
            case INDEX -> Arrays.equals(sumAt(bytes, bytes.length - 2 * SUM), packSum(file));
            case BITMAP -> Arrays.equals(sumAt(bytes, PACK_SUM_IN_BITMAP), packSum(file));
            default -> true;
        };
    }

    private static byte[] packSum(Path file) throws IOException {
        byte[] pack = Files.readAllBytes(ReplicaFile.beside(file, "pack"));
        return sumAt(pack, Math.max(0, pack.length - SUM));
    }

    private static byte[] sumAt(byte[] bytes, int offset) {
        return Arrays.copyOfRange(bytes, offset, offset + SUM);
    }
}

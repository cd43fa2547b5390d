package dev.holdfast.damage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.harness.Git;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import org.apache.commons.codec.digest.DigestUtils;

/** A backup file as docs/backup.md describes it, of a history that no node would have accepted. */
final class HandmadeBackup {
    private HandmadeBackup() {}

    /** It has the one branch {@code main}, and every checksum in it is right. */
    static byte[] of(Git git) throws IOException {
        String tip = git.run("rev-parse", "main");
        String listing = tip + " refs/heads/main\n";
        String manifest = "holdfast-backup\t1\nhead\tmain\tchosen\nref\t%s\trefs/heads/main\nlisting\t%s\n"
                .formatted(tip, DigestUtils.sha256Hex(listing));
        String manifestId = git.pipe(manifest.getBytes(UTF_8), "hash-object", "-w", "--stdin");
        String pack = git.pipe((tip + "\n" + manifestId + "\n").getBytes(UTF_8), "pack-objects", "--revs", "backup");

        ByteArrayOutputStream file = new ByteArrayOutputStream();
        file.write(("# v2 git bundle\n" + manifestId + " HOLDFAST_BACKUP\n" + listing + "\n").getBytes(UTF_8));
        Files.copy(git.directory().resolve("backup-" + pack + ".pack"), file);
        return file.toByteArray();
    }
}

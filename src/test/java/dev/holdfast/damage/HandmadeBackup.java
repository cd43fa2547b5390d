package dev.holdfast.damage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.HandmadePack;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import org.apache.commons.codec.digest.DigestUtils;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.Repository;

/** A backup file as docs/backup.md describes it, of a history that today's push and adoption may refuse. */
final class HandmadeBackup {
    private HandmadeBackup() {}

    /** It has the one branch {@code main}, and all the objects that Git has, unparsed. Every checksum in it is right. */
    static byte[] of(Git git) throws IOException {
        String tip = git.run("rev-parse", "main");
        String listing = tip + " refs/heads/main\n";
        String manifest = "holdfast-backup\t1\nhead\tmain\tchosen\nref\t%s\trefs/heads/main\nlisting\t%s\n"
                .formatted(tip, DigestUtils.sha256Hex(listing));
        String manifestId = git.pipe(manifest.getBytes(UTF_8), "hash-object", "-w", "--stdin");

        ByteArrayOutputStream file = new ByteArrayOutputStream();
        file.write(("# v2 git bundle\n" + manifestId + " HOLDFAST_BACKUP\n" + listing + "\n").getBytes(UTF_8));
        file.write(packOf(git));
        return file.toByteArray();
    }

    static byte[] packOf(Git git) throws IOException {
        HandmadePack pack = new HandmadePack();
        try (Repository repository =
                new FileRepository(git.directory().resolve(".git").toFile())) {
            for (String id : git.run("cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
                    .lines()
                    .toList()) {
                ObjectLoader object = repository.open(ObjectId.fromString(id));
                pack.whole(object.getType(), object.getSize(), object.getBytes());
            }
        }
        return pack.bytes();
    }
}

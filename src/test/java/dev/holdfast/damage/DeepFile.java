package dev.holdfast.damage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.HandmadePack;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.TreeFormatter;
import org.eclipse.jgit.transport.PacketLineOut;

/** A large file at the end of a long chain of deltas, so that each read has to build every version before it. */
final class DeepFile {
    static final String NAME = "deep";

    /** More than JGit's cache of delta bases holds. */
    private static final int BYTES = 12 << 20;

    private static final int DEPTH = 95;

    private DeepFile() {}

    /** Pushes it to a new branch, and gives the commit. */
    static String pushTo(Repo repo) throws IOException {
        HandmadePack pack = new HandmadePack();
        TreeFormatter tree = new TreeFormatter();
        tree.append(NAME, FileMode.REGULAR_FILE, addChain(pack));
        String person = "Test <test@example.invalid> 1700000000 +0000\n";
        String text = "tree " + add(pack, Constants.OBJ_TREE, tree.toByteArray()) + "\nauthor " + person + "committer "
                + person + "\nDeep\n";
        String commit = add(pack, Constants.OBJ_COMMIT, text.getBytes(UTF_8));

        ByteArrayOutputStream body = new ByteArrayOutputStream();
        PacketLineOut commands = new PacketLineOut(body);
        commands.writeString(ObjectId.zeroId().name() + " " + commit + " refs/heads/deep\0report-status");
        commands.end();
        body.write(pack.bytes());
        try (Wire wire = new Wire(repo.node())) {
            Wire.Answer answer = wire.send(
                    "POST",
                    "/git/-/" + repo.id() + ".git/git-receive-pack",
                    "Content-Type: application/x-git-receive-pack-request\r\n",
                    body.toByteArray());
            assertThat(answer.text()).contains("ok refs/heads/deep");
        }
        return commit;
    }

    /** Each version is the one before and one more byte. Stock Git hashes them much faster than this JVM would. */
    private static ObjectId addChain(HandmadePack pack) throws IOException {
        Git git = Git.init("");
        byte[] first = new byte[BYTES];
        Path file = Files.write(git.directory().resolve(NAME), first);
        pack.whole(Constants.OBJ_BLOB, BYTES, first);
        for (int depth = 0; depth < DEPTH; depth++) {
            pack.extension(ObjectId.fromString(git.run("hash-object", NAME)), BYTES + depth, 'x');
            Files.writeString(file, "x", StandardOpenOption.APPEND);
        }
        return ObjectId.fromString(git.run("hash-object", NAME));
    }

    private static String add(HandmadePack pack, int type, byte[] content) {
        pack.whole(type, content.length, content);
        try (ObjectInserter.Formatter ids = new ObjectInserter.Formatter()) {
            return ids.idFor(type, content).name();
        }
    }
}

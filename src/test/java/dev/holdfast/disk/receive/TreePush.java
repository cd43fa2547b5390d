package dev.holdfast.disk.receive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.HandmadePack;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import dev.holdfast.harness.Wire;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Set;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectInserter;

/** A push of one commit whose tree may hold anything. Names and contents have one char for each byte. */
final class TreePush {
    static final String ACCEPTED = "unpack ok";

    private final HandmadePack pack = new HandmadePack();
    private final Set<String> packed = new HashSet<>();

    /** Gives the ID that the file has, without sending it. */
    static String idOf(String content) {
        return new TreePush().blob(content);
    }

    String blob(String content) {
        return add(Constants.OBJ_BLOB, content);
    }

    String tree(String mode, String name, String id) {
        return add(
                Constants.OBJ_TREE,
                mode + " " + name + "\0" + new String(HexFormat.of().parseHex(id), ISO_8859_1));
    }

    /** The request's body. It creates a branch that is named after the commit. */
    byte[] of(String tree, String message) {
        String person = "Test <test@example.invalid> 1700000000 +0000";
        String commit = add(
                Constants.OBJ_COMMIT,
                "tree %s\nauthor %s\ncommitter %s\n\n%s\n".formatted(tree, person, person, message));
        String command =
                GitExchange.line(GitExchange.ZERO + " " + commit + " refs/heads/" + commit + "\0report-status");
        return (command + "0000" + new String(pack.bytes(), ISO_8859_1)).getBytes(ISO_8859_1);
    }

    /** Gives Holdfast's report. */
    static String send(byte[] body, Repo repo) {
        try (Wire wire = new Wire(repo.node())) {
            return Unchecked.get(() -> wire.send(
                            "POST",
                            "/git/-/" + repo.id() + ".git/git-receive-pack",
                            "Content-Type: application/x-git-receive-pack-request\r\n",
                            body))
                    .expect(200)
                    .text();
        }
    }

    /** Gives the report of stock Git with {@code receive.fsckObjects}. */
    static String send(byte[] body, Git server) {
        return server.pipe(body, "-c", "receive.fsckObjects=true", "receive-pack", "--stateless-rpc", ".");
    }

    private String add(int type, String content) {
        byte[] bytes = content.getBytes(ISO_8859_1);
        try (ObjectInserter ids = new ObjectInserter.Formatter()) {
            String id = ids.idFor(type, bytes).name();
            if (packed.add(id)) {
                pack.whole(type, bytes.length, bytes);
            }
            return id;
        }
    }
}

package dev.holdfast.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.TreeFormatter;
import org.eclipse.jgit.transport.PacketLineOut;

/** The body of an atomic push of a new history of two commits. A git process for each would leave the cluster no processor. */
public final class TinyPush {
    private static final ObjectInserter.Formatter IDS = new ObjectInserter.Formatter();

    private final HandmadePack pack = new HandmadePack();
    private final String tip;
    private String content;

    public TinyPush() {
        ObjectId parent = commit("");
        this.tip = commit("parent " + parent.name() + "\n").name();
    }

    /** Only one commit, on top of one that the repository has. */
    public TinyPush(String parent) {
        this.tip = commit("parent " + parent + "\n").name();
    }

    /** The text of the tip's only file, which is named {@code file}. */
    public String content() {
        return content;
    }

    public String tip() {
        return tip;
    }

    public byte[] body(String from, List<String> refs) throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        PacketLineOut commands = new PacketLineOut(body);
        for (String ref : refs) {
            commands.writeString(from + " " + tip + " " + ref + (body.size() == 0 ? "\0report-status atomic" : ""));
        }
        commands.end();
        body.write(pack.bytes());
        return body.toByteArray();
    }

    private ObjectId commit(String parentLine) {
        TreeFormatter tree = new TreeFormatter();
        content = UUID.randomUUID().toString();
        tree.append("file", FileMode.REGULAR_FILE, add(Constants.OBJ_BLOB, content.getBytes(UTF_8)));
        String person = "Test <test@example.invalid> 1700000000 +0000\n";
        String text = "tree " + add(Constants.OBJ_TREE, tree.toByteArray()).name() + "\n" + parentLine + "author "
                + person + "committer " + person + "\nChange\n";
        return add(Constants.OBJ_COMMIT, text.getBytes(UTF_8));
    }

    private ObjectId add(int type, byte[] content) {
        pack.whole(type, content.length, content);
        synchronized (IDS) {
            return IDS.idFor(type, content);
        }
    }
}

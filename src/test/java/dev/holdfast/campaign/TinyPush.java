package dev.holdfast.campaign;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.harness.Unchecked;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import java.util.zip.DeflaterOutputStream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.TreeFormatter;
import org.eclipse.jgit.transport.PacketLineOut;

/** The body of an atomic push of a new history of two commits. A git process for each would leave the cluster no processor. */
final class TinyPush {
    private static final ObjectInserter.Formatter IDS = new ObjectInserter.Formatter();

    private final ByteArrayOutputStream objects = new ByteArrayOutputStream();
    private final String tip;
    private int count;

    TinyPush() {
        ObjectId parent = commit("");
        this.tip = commit("parent " + parent.name() + "\n").name();
    }

    String tip() {
        return tip;
    }

    byte[] body(String from, List<String> refs) throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        PacketLineOut commands = new PacketLineOut(body);
        for (String ref : refs) {
            commands.writeString(from + " " + tip + " " + ref + (body.size() == 0 ? "\0report-status atomic" : ""));
        }
        commands.end();
        byte[] pack = ByteBuffer.allocate(12 + objects.size())
                .put(Constants.PACK_SIGNATURE)
                .putInt(2)
                .putInt(count)
                .put(objects.toByteArray())
                .array();
        body.write(pack);
        body.write(Constants.newMessageDigest().digest(pack));
        return body.toByteArray();
    }

    private ObjectId commit(String parentLine) {
        TreeFormatter tree = new TreeFormatter();
        tree.append(
                "file",
                FileMode.REGULAR_FILE,
                add(Constants.OBJ_BLOB, UUID.randomUUID().toString().getBytes(UTF_8)));
        String person = "Test <test@example.invalid> 1700000000 +0000\n";
        String text = "tree " + add(Constants.OBJ_TREE, tree.toByteArray()).name() + "\n" + parentLine + "author "
                + person + "committer " + person + "\nChange\n";
        return add(Constants.OBJ_COMMIT, text.getBytes(UTF_8));
    }

    /** Every object here is under 2 KiB, so its size takes two bytes. */
    private ObjectId add(int type, byte[] content) {
        count++;
        objects.write(0x80 | type << 4 | (content.length & 0xf));
        objects.write(content.length >> 4);
        Unchecked.run(() -> {
            try (OutputStream deflated = new DeflaterOutputStream(objects)) {
                deflated.write(content);
            }
        });
        synchronized (IDS) {
            return IDS.idFor(type, content);
        }
    }
}

package dev.holdfast.feature.history.diff;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import java.io.IOException;
import java.io.OutputStream;
import java.security.MessageDigest;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * A hash of a diff that leaves out line numbers and white space, so that a commit and its cherry-pick have the same one. It hashes what
 * {@code git patch-id} hashes, though not to the same value. JGit's version sits on its own diff, which has no limits. A null {@code from}
 * stands for the empty tree.
 */
public final class PatchId {
    private PatchId() {}

    /** A hash of only the paths and the changes of modes, which reads no file. Diffs with equal patch IDs have equal outlines. */
    public record Outline(ObjectId id, TreePath firstPath) {}

    /** Empty if no file changes, or if the diff is past the limits. */
    public static Optional<Outline> outline(ReadContext read, @Nullable ObjectId from, ObjectId to) throws IOException {
        try (ScopedClaim memory = new ScopedClaim(read.memory())) {
            ChangedFiles scan = ChangedFiles.scan(read, memory, from, to, ChangedFiles.Wanted.all());
            if (!scan.isWithinLimits() || scan.changes().isEmpty()) {
                return Optional.empty();
            }
            List<FileChange> changes = sorted(scan);
            MessageDigest digest = Constants.newMessageDigest();
            changes.forEach(change -> addHeader(digest, change));
            return Optional.of(new Outline(
                    ObjectId.fromRaw(digest.digest()),
                    new TreePath(changes.get(0).path())));
        }
    }

    public static ObjectId of(ReadContext read, @Nullable ObjectId from, ObjectId to) throws IOException {
        MessageDigest digest = Constants.newMessageDigest();
        try (ScopedClaim memory = new ScopedClaim(read.memory());
                FileComparer files = new FileComparer(read, FileComparer.USUAL_CONTEXT, false)) {
            for (FileChange change : sorted(ChangedFiles.scan(read, memory, from, to, ChangedFiles.Wanted.all()))) {
                addHeader(digest, change);
                if (files.compare(change) instanceof FileDiff.Compared lines) {
                    lines.writeHunks(new HunkHasher(digest));
                } else {
                    digest.update(Constants.encodeASCII(
                            change.before().id().name() + change.after().id().name()));
                }
            }
        }
        return ObjectId.fromRaw(digest.digest());
    }

    private static List<FileChange> sorted(ChangedFiles scan) {
        return scan.changes().stream()
                .sorted(Comparator.comparing(FileChange::path))
                .toList();
    }

    private static void addHeader(MessageDigest digest, FileChange change) {
        String modes = change.changesMode()
                ? change.before().mode() + " " + change.after().mode()
                : "";
        digest.update(("\0" + change.path() + "\0" + modes + "\0").getBytes(ISO_8859_1));
    }

    /** Skips white space, the headers of hunks, and the note that a file ends without a newline. */
    private static final class HunkHasher extends OutputStream {
        private final MessageDigest digest;
        private boolean atLineStart = true;
        private boolean skipLine;

        HunkHasher(MessageDigest digest) {
            this.digest = digest;
        }

        @Override
        public void write(int octet) {
            if (atLineStart) {
                skipLine = octet == '@' || octet == '\\';
            }
            atLineStart = octet == '\n';
            if (!skipLine && " \t\r\n".indexOf(octet) < 0) {
                digest.update((byte) octet);
            }
        }
    }
}

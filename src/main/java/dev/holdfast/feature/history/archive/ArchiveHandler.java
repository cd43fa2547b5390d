package dev.holdfast.feature.history.archive;

import dev.holdfast.disk.graph.CommitDates;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import org.eclipse.jgit.lib.ObjectId;

/**
 * Streams an archive from a replica. The tree is walked twice: first to check every entry, so that a refusal comes before the first byte,
 * and then to write.
 */
@Singleton
public class ArchiveHandler implements Storage.TransferHandler<ArchiveHandler.Archive> {
    /** The end of the year 9999. */
    private static final long LAST_SECOND = 253_402_300_799L;

    private final ReadRunner reads;

    ArchiveHandler(ReadRunner reads) {
        this.reads = reads;
    }

    /** The prefix has one character for each byte. */
    public record Options(ArchiveFormat format, TreePath path, String prefix) {}

    /** With {@code checkOnly} the output is empty, but the transfer is refused whenever the archive would be. */
    @Storage.WireName("Archive")
    public record Archive(ReplicaTarget target, Sha commit, Options options, boolean checkOnly)
            implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(Archive archive, Multi<Buffer> input) {
        return reads.stream(archive.target(), input, (read, out) -> write(read, archive, out));
    }

    private static void write(ReadContext read, Archive archive, OutputStream out) throws IOException {
        Sha commit = archive.commit();
        Options options = archive.options();
        ObjectId tree = read.tree(commit);
        Trees.require(read.reader(), commit, tree, options.path());
        FileContents contents = new FileContents(read, commit);
        ArchiveSize size = new ArchiveSize(contents);
        Symlinks links = new Symlinks(read.memory());
        new ArchiveWalk(read, options, entry -> {
                    links.check(entry);
                    size.add(entry);
                })
                .run(tree);
        if (archive.checkOnly()) {
            return;
        }
        Instant time = timeOf(read, commit);
        if (options.format() == ArchiveFormat.ZIP) {
            read.memory().take(ZipWriter.memoryFor(size.entries(), size.nameBytes()));
        }
        try (ArchiveWriter writer = options.format() == ArchiveFormat.ZIP
                ? new ZipWriter(out, commit, time, size.allNamesUtf8())
                : new TarWriter(out, commit, time)) {
            new ArchiveWalk(read, options, entry -> writer.add(entry, contents.open(entry))).run(tree);
            writer.finish();
        }
    }

    private static Instant timeOf(ReadContext read, Sha commit) throws IOException {
        long seconds = CommitDates.of(read.reader().open(commit.objectId()).getCachedBytes());
        return Instant.ofEpochSecond(Math.max(0, Math.min(seconds, LAST_SECOND)));
    }
}

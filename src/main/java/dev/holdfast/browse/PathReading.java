package dev.holdfast.browse;

import dev.holdfast.problem.ErrorCode;
import dev.holdfast.replicas.Serving;
import dev.holdfast.storage.Sha;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Target;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;

/** Finds what a commit has at a path, on a replica. Symbolic links are never followed. */
@Singleton
public class PathReading implements Storage.CallHandler<PathReading.ReadPath, PathReading.Found> {
    private final Serving serving;

    PathReading(Serving serving) {
        this.serving = serving;
    }

    /** Of a directory it also lists {@code limit} entries, after the first {@code skip}. */
    @Storage.WireName("ReadPath")
    public record ReadPath(Target target, Sha commit, TreePath path, long skip, int limit)
            implements Storage.Call<Found> {
        @Override
        public Class<Found> answerType() {
            return Found.class;
        }
    }

    public record Found(TreeEntry entry, List<TreeEntry> children) {}

    @Override
    public Class<ReadPath> type() {
        return ReadPath.class;
    }

    @Override
    public Uni<Found> handle(ReadPath call) {
        return serving.call(call.target(), replica -> {
            try (RevWalk walk = new RevWalk(replica.git())) {
                ObjectReader reader = walk.getObjectReader();
                TreeEntry entry = descend(reader, CommitReading.parse(replica, walk, call.commit()), call.path())
                        .orElseThrow(() -> ErrorCode.NOT_FOUND.because("Commit " + call.commit() + " has nothing at "
                                + call.path().text() + "."));
                return new Found(
                        entry,
                        entry.type() == TreeEntry.EntryType.DIRECTORY ? children(reader, entry, call) : List.of());
            }
        });
    }

    private static Optional<TreeEntry> descend(ObjectReader reader, RevCommit commit, TreePath path)
            throws IOException {
        TreeEntry entry = TreeEntry.of(reader, new byte[0], FileMode.TREE, commit.getTree());
        for (byte[] name : path.names()) {
            if (entry.type() != TreeEntry.EntryType.DIRECTORY) {
                return Optional.empty();
            }
            CanonicalTreeParser entries = Trees.open(reader, entry.sha().objectId());
            while (!entries.eof() && !Arrays.equals(Trees.name(entries), name)) {
                entries.next(1);
            }
            if (entries.eof()) {
                return Optional.empty();
            }
            entry = current(reader, entries);
        }
        return Optional.of(entry);
    }

    private static List<TreeEntry> children(ObjectReader reader, TreeEntry directory, ReadPath call)
            throws IOException {
        List<TreeEntry> children = new ArrayList<>();
        CanonicalTreeParser entries = Trees.open(reader, directory.sha().objectId());
        for (long place = 0; !entries.eof() && children.size() < call.limit(); place++, entries.next(1)) {
            if (place >= call.skip()) {
                children.add(current(reader, entries));
            }
        }
        return children;
    }

    private static TreeEntry current(ObjectReader reader, CanonicalTreeParser entries) throws IOException {
        return TreeEntry.of(reader, Trees.name(entries), entries.getEntryFileMode(), entries.getEntryObjectId());
    }
}

package dev.holdfast.feature.history.files;

import dev.holdfast.feature.history.CommitFinder;
import dev.holdfast.feature.history.TreeEntry;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.FreshReplicas;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;

/** Finds what a commit has at a path, on a replica. Symbolic links are never followed. */
@Singleton
public class PathHandler implements Storage.CallHandler<PathHandler.ReadPath, PathHandler.Found> {
    /** A page ends as soon as its percent-encoded names have this many bytes. Git itself sets no limit on a name. */
    private static final int PAGE_BYTES = 1 << 20;

    private final FreshReplicas freshReplicas;

    PathHandler(FreshReplicas freshReplicas) {
        this.freshReplicas = freshReplicas;
    }

    /** Asks for the entry at a path. For a directory, the answer also lists up to {@code limit} children after the first {@code skip}. */
    @Storage.WireName("ReadPath")
    public record ReadPath(ReplicaTarget target, Sha commit, TreePath path, long skip, int limit)
            implements Storage.Call<Found> {}

    /** The entry at a path. {@code cutShort} means that the list of children ended at {@link #PAGE_BYTES}, and more follow. */
    public record Found(TreeEntry entry, List<TreeEntry> children, boolean cutShort) {}

    @Override
    public Uni<Found> handle(ReadPath call) {
        return freshReplicas.call(call.target(), replica -> {
            try (RevWalk walk = new RevWalk(replica.git())) {
                ObjectReader reader = walk.getObjectReader();
                RevCommit commit = walk.parseCommit(CommitFinder.require(replica.objects(), call.commit()));
                Trees.Entry found = Trees.require(reader, call.commit(), commit.getTree(), call.path());
                List<byte[]> names = call.path().names();
                TreeEntry entry = TreeEntry.of(
                        reader, names.isEmpty() ? new byte[0] : names.get(names.size() - 1), found.mode(), found.id());
                return entry.type() == TreeEntry.EntryType.DIRECTORY
                        ? list(reader, entry, call)
                        : new Found(entry, List.of(), false);
            }
        });
    }

    private static Found list(ObjectReader reader, TreeEntry directory, ReadPath call) throws IOException {
        List<TreeEntry> children = new ArrayList<>();
        CanonicalTreeParser entries = Trees.open(reader, directory.sha().objectId());
        long bytes = 0;
        for (long place = 0; !entries.eof() && children.size() < call.limit(); place++, entries.next(1)) {
            if (bytes >= PAGE_BYTES) {
                return new Found(directory, children, true);
            }
            if (place >= call.skip()) {
                TreeEntry child = current(reader, entries);
                children.add(child);
                bytes += child.encodedName().length();
            }
        }
        return new Found(directory, children, false);
    }

    private static TreeEntry current(ObjectReader reader, CanonicalTreeParser entries) throws IOException {
        return TreeEntry.of(reader, Trees.name(entries), entries.getEntryFileMode(), entries.getEntryObjectId());
    }
}

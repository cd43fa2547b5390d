package dev.holdfast.feature.git.fetch;

import dev.holdfast.platform.errors.ErrorCode;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.eclipse.jgit.internal.JGitText;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ProgressMonitor;
import org.eclipse.jgit.revwalk.RevBlob;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevFlag;
import org.eclipse.jgit.revwalk.RevObject;
import org.eclipse.jgit.revwalk.RevTree;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;

/**
 * The choice of a pack's objects under a filter that JGit lacks. An object may lie at several paths, and is sent if it passes the filter
 * at any of them. So a tree is read again wherever the filter might judge its entries differently.
 */
final class FilteredObjects {
    /** A limit is needed because a few trees that each list the next many times have billions of paths. */
    private static final int MAX_REREADS = 500_000;

    private static final int BYTES_PER_VISIT = 128;

    private final PartialCloneFilter filter;
    private final List<SparsePatterns> sparse;
    private final FetchWalk walk;
    private final PackWriter pack;
    private final ProgressMonitor progress;
    private final RevFlag read;
    private final Set<Visit> visits = new HashSet<>();
    private final Deque<Visit> unread = new ArrayDeque<>();
    private long rereads;

    /**
     * A tree, and as much of its position as the filter looks at.
     *
     * @param depth the depth of the tree's entries
     * @param selected one bit for each list of sparse patterns, set if that list selects this directory. Unmatched entries inherit the bit
     */
    private record Visit(RevTree tree, long depth, String prefix, int selected) {}

    FilteredObjects(
            PartialCloneFilter filter,
            List<SparsePatterns> sparse,
            FetchWalk walk,
            PackWriter pack,
            ProgressMonitor progress) {
        this.filter = filter;
        this.sparse = sparse;
        this.walk = walk;
        this.pack = pack;
        this.progress = progress;
        this.read = walk.newFlag("read");
    }

    /** Adds the objects to the pack, except for the trees and files that the walk has marked as uninteresting. */
    void add(Set<RevObject> named, List<RevCommit> commits) throws IOException {
        progress.beginTask(JGitText.get().countingObjects, ProgressMonitor.UNKNOWN);
        RevFlag root = walk.newFlag("root");
        for (RevCommit commit : commits) {
            commit.getTree().add(root);
            if (filter.types().contains(Constants.TYPE_COMMIT) || named.contains(commit)) {
                send(commit);
            }
            if (filter.treeDepth() > 0) {
                offerTree(commit.getTree(), 0, "", 0);
            }
        }
        for (RevObject object : named) {
            if (!(object instanceof RevCommit)) {
                send(object);
            }
            // Git counts depth from the entries of a wanted tree, unless that tree is the root of a sent commit.
            if (object instanceof RevTree tree && !tree.has(root)) {
                enqueue(new Visit(tree, 0, "", 0));
            }
        }
        while (!unread.isEmpty()) {
            readEntries(unread.remove());
        }
        progress.endTask();
    }

    private void readEntries(Visit visit) throws IOException {
        CanonicalTreeParser entry = new CanonicalTreeParser(null, walk.getObjectReader(), visit.tree());
        for (; !entry.eof(); entry.next(1)) {
            String path = sparse.isEmpty() ? "" : visit.prefix() + entry.getEntryPathString();
            if (FileMode.TREE.equals(entry.getEntryRawMode())) {
                String prefix = sparse.isEmpty() ? "" : path + "/";
                RevTree subtree = walk.lookupTree(entry.getEntryObjectId());
                offerTree(subtree, visit.depth(), prefix, selected(path, true, visit));
            } else if (!FileMode.GITLINK.equals(entry.getEntryRawMode()) && sendsFiles()) {
                offerFile(walk.lookupBlob(entry.getEntryObjectId()), path, visit);
            }
        }
    }

    private void offerTree(RevTree tree, long depth, String prefix, int selected) throws IOException {
        if (!tree.has(RevFlag.UNINTERESTING)) {
            if (filter.types().contains(Constants.TYPE_TREE)) {
                send(tree);
            }
            enqueue(new Visit(
                    tree, filter.treeDepth() == PartialCloneFilter.UNLIMITED ? 0 : depth + 1, prefix, selected));
        }
    }

    private void offerFile(RevBlob file, String path, Visit parent) throws IOException {
        if (!file.has(RevFlag.UNINTERESTING)
                && !pack.willInclude(file)
                && Integer.bitCount(selected(path, false, parent)) == sparse.size()
                && (filter.blobLimit() == PartialCloneFilter.UNLIMITED
                        || walk.getObjectReader().isNotLargerThan(file, Constants.OBJ_BLOB, filter.blobLimit() - 1))) {
            send(file);
        }
    }

    private void enqueue(Visit visit) {
        boolean mayHoldAny = visit.depth() < filter.treeDepth()
                && (sendsFiles() || filter.types().contains(Constants.TYPE_TREE));
        if (mayHoldAny && visits.add(visit)) {
            walk.memory().take(BYTES_PER_VISIT + visit.prefix().length());
            rereads += visit.tree().has(read) ? 1 : 0;
            if (rereads > MAX_REREADS) {
                throw ErrorCode.TOO_LARGE.because(
                        "The trees of this history lie at too many paths for this filter. Use blob:none.");
            }
            visit.tree().add(read);
            unread.add(visit);
        }
    }

    private int selected(String path, boolean directory, Visit parent) {
        int selected = 0;
        for (int list = 0; list < sparse.size(); list++) {
            int bit = 1 << list;
            selected |= sparse.get(list).selects(path, directory, (parent.selected() & bit) != 0) ? bit : 0;
        }
        return selected;
    }

    private boolean sendsFiles() {
        return filter.blobLimit() > 0 && filter.types().contains(Constants.TYPE_BLOB);
    }

    private void send(RevObject object) throws IOException {
        if (!pack.willInclude(object)) {
            pack.addObject(object);
            progress.update(1);
        }
    }
}

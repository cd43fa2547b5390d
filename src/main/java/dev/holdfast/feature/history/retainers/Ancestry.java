package dev.holdfast.feature.history.retainers;

import dev.holdfast.disk.graph.StoredGraph;
import dev.holdfast.disk.pack.ObjectLinks;
import dev.holdfast.disk.replica.Bitmaps;
import dev.holdfast.disk.replica.HistoryIndexes;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.Trees;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.eclipse.jgit.lib.BitmapIndex;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevFlag;
import org.eclipse.jgit.revwalk.RevObject;
import org.eclipse.jgit.revwalk.RevTag;
import org.eclipse.jgit.revwalk.RevTree;
import org.eclipse.jgit.revwalk.RevWalk;

/**
 * A walk that tells whether other objects lead to one object, the target, which may be of any type. It remembers the answer for each
 * commit, tag and tree that it passes, so all questions together read each of them at most once. The base pack's bitmaps answer for most
 * of a long history without any reading. Clocks are skewed, so it never stops by commit date. It blocks.
 */
final class Ancestry implements AutoCloseable {
    /** A {@link Step}, or a tree in the walk's table. The reader claims the memory of commits. */
    private static final int BYTES_PER_ENTRY = 64;

    private final ReadContext read;
    private final RevWalk walk;
    private final RevFlag reaches;
    private final RevObject target;

    /** Objects that the bitmaps prove not to lead to the target. */
    private final ObjectIdSet ruledOut;

    /** An object on the path from a root, with the links that have yet to be followed. */
    private record Step(RevObject object, Iterator<RevObject> links) {}

    Ancestry(ReadContext read, Sha object) throws IOException {
        this.read = read;
        this.walk = new RevWalk(read.reader());
        this.reaches = walk.newFlag("reaches");

        walk.setRetainBody(false);
        this.target = walk.parseAny(read.require(object));
        target.add(reaches);
        this.ruledOut = consultBitmaps();
    }

    /**
     * Whether the root leads to the target. The root may be absent, as an unwritten pin's commit can be. Between two calls, an object that
     * is {@code SEEN} is decided: either all its links were followed, or it lay on a path to the target.
     */
    boolean isReachableFrom(Sha root) throws IOException {
        read.checkLimit();
        if (!read.absent(List.of(root)).isEmpty() || ruledOut.contains(root.objectId())) {
            return false;
        }
        Deque<Step> path = new ArrayDeque<>();
        RevObject next = walk.parseAny(root.objectId());
        while (!next.has(reaches)) {
            if (!next.has(RevFlag.SEEN) && !ruledOut.contains(next)) {
                next.add(RevFlag.SEEN);
                read.memory().take(BYTES_PER_ENTRY);
                path.push(new Step(next, links(next).iterator()));
            }
            while (!path.isEmpty() && !path.element().links().hasNext()) {
                path.pop();
                read.memory().giveBack(BYTES_PER_ENTRY);
            }
            if (path.isEmpty()) {
                return false;
            }
            next = path.element().links().next();
        }
        path.forEach(step -> step.object().add(reaches));
        read.memory().giveBack((long) BYTES_PER_ENTRY * path.size());
        return true;
    }

    /** Marks the commits whose bitmaps have the target, and returns all that the other bitmaps have. */
    private ObjectIdSet consultBitmaps() throws IOException {
        HistoryIndexes indexes = read.replica().objects().history();
        Optional<Bitmaps> bitmaps = indexes.bitmaps();
        Optional<StoredGraph> graph = indexes.graph();
        if (bitmaps.isEmpty() || graph.isEmpty()) {
            return id -> false;
        }
        BitmapIndex index = bitmaps.get().newIndex();
        BitmapIndex.BitmapBuilder without = index.newBitmapBuilder();
        graph.get().ids().forEach(commit -> {
            BitmapIndex.Bitmap reached = index.getBitmap(commit);
            if (reached == null) {
                return;
            }
            read.checkLimit();
            if (index.newBitmapBuilder().or(reached).contains(target)) {
                walk.lookupCommit(commit).add(reaches);
            } else {
                without.or(reached);
            }
        });
        return without::contains;
    }

    /** The objects that this one refers to, as far as they can lead to a target of its type. */
    private List<RevObject> links(RevObject object) throws IOException {
        if (object instanceof RevTag tag) {
            walk.parseHeaders(tag);
            return List.of(tag.getObject());
        }
        boolean targetIsInTrees = target.getType() == Constants.OBJ_TREE || target.getType() == Constants.OBJ_BLOB;
        if (object instanceof RevCommit commit && !(target instanceof RevTag)) {
            walk.parseHeaders(commit);
            List<RevObject> links = new ArrayList<>(commit.getParentCount() + 1);
            // The parents come first: if one of them leads to the target, no tree has to be read.
            Collections.addAll(links, commit.getParents());
            if (targetIsInTrees) {
                links.add(commit.getTree());
            }
            return links;
        }
        return object instanceof RevTree tree && targetIsInTrees ? entries(tree) : List.of();
    }

    /** The target if the tree lists it, and the subtrees that may lead to it. */
    private List<RevObject> entries(RevTree tree) throws IOException {
        List<RevObject> links = new ArrayList<>();
        ObjectLinks.visit(Constants.OBJ_TREE, Trees.content(read.reader(), tree), (id, type) -> {
            if (target.equals(id)) {
                links.add(target);
            } else if (type == Constants.OBJ_TREE && !ruledOut.contains(id)) {
                RevTree subtree = walk.lookupTree(id);
                if (subtree.has(reaches) || !subtree.has(RevFlag.SEEN)) {
                    links.add(subtree);
                }
            }
        });
        read.memory().take((long) BYTES_PER_ENTRY * links.size());
        return links;
    }

    @Override
    public void close() {
        walk.close();
    }
}

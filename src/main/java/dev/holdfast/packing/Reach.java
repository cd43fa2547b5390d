package dev.holdfast.packing;

import com.googlecode.javaewah.EWAHCompressedBitmap;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.eclipse.jgit.lib.Constants;

/**
 * Finds what objects reach. A walk stops at a commit that an earlier walk began at, so walking from the {@link Landmarks} in
 * turn gives all their bitmaps for about the cost of one walk. No bitmap on disk is trusted.
 */
final class Reach {
    private final Map<Integer, EWAHCompressedBitmap> bitmaps = new LinkedHashMap<>();
    private final Graph graph;

    Reach(Graph graph, int[] landmarks) throws IOException {
        this.graph = graph;
        for (int commit : landmarks) {
            bitmaps.put(commit, from(commit).compressed());
        }
    }

    /** What each landmark reaches, in their order. */
    Map<Integer, EWAHCompressedBitmap> bitmaps() {
        return bitmaps;
    }

    /** It begins at the last root. Trees wait until all history is known, as a bitmap that is met later may cover them. */
    Marks from(int... roots) throws IOException {
        Marks reached = new Marks(graph.bound());
        IntStack unread = new IntStack();
        for (int root : roots) {
            unread.push(root);
        }
        for (int tree : walkHistory(unread, reached)) {
            if (reached.add(tree)) {
                unread.push(tree);
            }
            while (!unread.isEmpty()) {
                for (int link : graph.links(unread.pop())) {
                    if (reached.add(link)) {
                        unread.push(link);
                    }
                }
            }
        }
        return reached;
    }

    /** Gives the trees and files that it meets. First parents come first, since the landmarks lie along them. */
    private int[] walkHistory(IntStack unread, Marks reached) throws IOException {
        IntStack contents = new IntStack();
        while (!unread.isEmpty()) {
            int object = unread.pop();
            if (!reached.add(object)) {
                continue;
            }
            EWAHCompressedBitmap known = bitmaps.get(object);
            if (known != null) {
                reached.addAll(known);
                continue;
            }
            int[] links = graph.links(object);
            for (int i = links.length - 1; i >= 0; i--) {
                int type = graph.type(links[i]);
                (type == Constants.OBJ_TREE || type == Constants.OBJ_BLOB ? contents : unread).push(links[i]);
            }
        }
        return contents.drain();
    }
}

package dev.holdfast.packing;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * One pack of exactly the objects that some roots reach, made from the packs that hold them. Not thread-safe.
 *
 * <p>JGit's writer keeps several heap objects for each of Git's, and sorts and visits them out of order, so its time grows
 * faster than the repository. This numbers the objects ({@link Inventory}), walks them once ({@link Reach}), decides how each
 * is stored ({@link Plan}), and copies their bytes in the order in which they lie ({@link NewPack}).
 *
 * <p>It fails if a reachable object is missing or damaged. What it has written by then must be thrown away.
 */
public final class Rewrite {
    private final Reach reach;
    private final NewPack pack;

    /** A pack file and its index. The caller has checked the index's checksum, and the pack's too if the index has no CRCs. */
    public record Source(Path file, PackIndex index) {
        long entries() {
            return index.getObjectCount();
        }
    }

    /** The reader must read the sources. Only the history of {@code branches} gets bitmaps, and the first is the default. */
    public Rewrite(List<Source> sources, ObjectReader reader, List<ObjectId> branches, Collection<ObjectId> otherRoots)
            throws IOException {
        Inventory inventory = new Inventory(sources);
        Graph graph = new Graph(inventory, reader);
        int[] tips = graph.objects(branches);
        int[] roots = IntStream.concat(IntStream.of(graph.objects(otherRoots)), IntStream.of(tips))
                .toArray();
        this.reach = new Reach(graph, Landmarks.choose(tips, graph));
        this.pack = new NewPack(inventory, graph, reach.from(roots));
    }

    /** It comes before the other two. */
    public void writePack(OutputStream out) throws IOException {
        pack.write(out);
    }

    public void writeIndex(OutputStream out) throws IOException {
        pack.writeIndex(out);
    }

    public void writeBitmaps(OutputStream out) throws IOException {
        BitmapFile.write(pack, reach.bitmaps(), out);
    }
}

package dev.holdfast.disk.replica;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.ReplicaLock;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.graph.CommitCache;
import dev.holdfast.disk.graph.GraphWriter;
import dev.holdfast.disk.graph.History;
import dev.holdfast.disk.graph.StoredGraph;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.PackEntries;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.pack.PackSet;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ref.SoftReference;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/**
 * The two indexes over the base pack's history: the bitmaps, which fetches use, and the commit graph, which reads of history use. Both are
 * loaded and checked when one is first needed, and kept until the heap runs short. Reads go on without a damaged index, and compaction
 * rebuilds it from the base pack. Compaction also rebuilds a graph whose dates are not exact, though that is no damage. Thread-safe.
 */
public final class HistoryIndexes {
    private final RepositoryId id;
    private final PackSet packs;
    private final PackResources resources;
    private final Path graphFile;
    private final CommitCache.Section cache;
    private volatile @Nullable Loaded loaded;

    /** The result of loading one pack's indexes. The checksums of the two files show whether a file has changed since. */
    private record Loaded(
            StoredPack pack,
            List<Optional<ObjectId>> checksums,
            SoftReference<@Nullable Bitmaps> bitmaps,
            SoftReference<@Nullable StoredGraph> graph,
            boolean goodBitmaps,
            boolean goodGraph,
            boolean outdatedGraph) {
        boolean bothGood() {
            return goodBitmaps && goodGraph;
        }
    }

    private record Indexes(Optional<Bitmaps> bitmaps, Optional<StoredGraph> graph) {}

    HistoryIndexes(RepositoryId id, PackSet packs, PackResources resources) {
        this.id = id;
        this.packs = packs;
        this.resources = resources;
        this.graphFile = CommitGraphFile.in(packs.files().replica());
        this.cache = resources.commitCache().newSection();
    }

    public synchronized Optional<Bitmaps> bitmaps() throws IOException {
        Optional<StoredPack> pack = packs.base()
                .or(() -> packs.all().stream().filter(StoredPack::hasBitmaps).findFirst())
                .filter(candidate -> candidate.damage().isEmpty());
        if (pack.isEmpty()) {
            return Optional.empty();
        }
        Loaded known = loaded;
        if (known != null && known.pack().equals(pack.get())) {
            Bitmaps bitmaps = known.bitmaps().get();
            if (bitmaps != null || !known.goodBitmaps()) {
                return Optional.ofNullable(bitmaps);
            }
        }
        return load(pack.get()).bitmaps();
    }

    /** Takes no lock if the graph is in memory, so a read does not wait while the files are checked again. */
    public Optional<StoredGraph> graph() throws IOException {
        Optional<StoredGraph> inMemory =
                ofCurrentBase().map(known -> known.graph().get());
        return inMemory.isPresent() || packs.base().isEmpty() ? inMemory : loadGraph();
    }

    /** The commits as a graph, for one piece of work. {@code limit} is run now and then, and throws to stop that work. */
    public History open(ObjectReader reader, MemoryClaim memory, Runnable limit) throws IOException {
        return open(reader, commit -> false, memory, limit);
    }

    /** The same, for a reader that also sees {@code unstored} objects. */
    public History open(ObjectReader reader, Predicate<ObjectId> unstored, MemoryClaim memory, Runnable limit)
            throws IOException {
        return new History(reader, graph(), cache.without(unstored), memory, limit);
    }

    public Path graphPath() {
        return graphFile;
    }

    /** Reloads the indexes if their files have changed. Returns true if there is a base pack and both indexes are good. */
    public synchronized boolean recheck() throws IOException {
        Optional<StoredPack> base = packs.base();
        Loaded known = loaded;
        if (base.isPresent()
                && (known == null
                        || !known.pack().equals(base.get())
                        || !known.checksums().equals(checksums(base.get())))) {
            load(base.get());
        }
        if (needRebuilding()) {
            resources.noteChanged(id);
        }
        return base.isPresent() && !damaged();
    }

    public boolean needRebuilding() {
        return damaged() || ofCurrentBase().filter(Loaded::outdatedGraph).isPresent();
    }

    /** Rebuilds whichever index is damaged or outdated. No repack may run meanwhile. */
    public void rebuild(ObjectReader reader) throws IOException {
        Loaded known = loaded;
        if (known == null || !needRebuilding()) {
            return;
        }
        StoredPack base = known.pack();
        try (Closeable reservation =
                        resources.reserveForRepack(id, base.requireIndex().size());
                ScratchDirectory work = packs.files().scratch();
                PackEntries entries = base.entries()) {
            if (!entries.copyAll(OutputStream.nullOutputStream())) {
                throw base.damaged("has a damaged entry");
            }
            if (!known.goodBitmaps()) {
                Path bitmaps = work.directory().resolve("bitmaps");
                Bitmaps.write(entries, reader, bitmaps, resources.disk());
                base.replace(PackFiles.BITMAP, bitmaps);
            }
            if (!known.goodGraph() || known.outdatedGraph()) {
                byte[] graph = GraphWriter.write(reader, BasePack.tip(entries.index()), graph());
                Path file = work.directory().resolve(CommitGraphFile.NAME);
                resources.disk().write(file, out -> out.write(graph));
                DurableFiles.move(file, graphFile);
            }
        }
        // The relatives are told only now, so that they find the new files and need not write their own.
        packs.noteDamagedFile();
        recheck();
    }

    /** Runs {@code step}, which installs a new base pack, and moves in its synced graph. No read finds one without the other. */
    synchronized void installWith(ReplicaLock.Step step, Path graph) throws IOException {
        step.run();
        DurableFiles.move(graph, graphFile);
    }

    private Optional<Loaded> ofCurrentBase() {
        return Optional.ofNullable(loaded).filter(known -> packs.base().equals(Optional.of(known.pack())));
    }

    private boolean damaged() {
        return ofCurrentBase().filter(known -> !known.bothGood()).isPresent();
    }

    private synchronized Optional<StoredGraph> loadGraph() throws IOException {
        Optional<StoredPack> base = packs.base().filter(pack -> pack.damage().isEmpty());
        Optional<Loaded> known = ofCurrentBase();
        if (base.isEmpty() || (known.isPresent() && !known.get().goodGraph())) {
            return Optional.empty();
        }
        Optional<StoredGraph> inMemory = known.map(found -> found.graph().get());
        return inMemory.isPresent() ? inMemory : load(base.get()).graph();
    }

    private List<Optional<ObjectId>> checksums(StoredPack pack) throws IOException {
        return List.of(Checksums.of(pack.open(PackFiles.BITMAP)), Checksums.of(DurableFiles.openIfThere(graphFile)));
    }

    private Indexes load(StoredPack pack) throws IOException {
        CheckedIndex index = pack.requireIndex();
        boolean base = pack.kind() == PackKind.BASE;
        List<Optional<ObjectId>> checksums = checksums(pack);
        Optional<Bitmaps> bitmaps = Bitmaps.read(pack, index);
        Optional<StoredGraph> graph =
                base ? CommitGraphFile.read(DurableFiles.openIfThere(graphFile), index) : Optional.empty();
        Loaded found = new Loaded(
                pack,
                checksums,
                new SoftReference<>(bitmaps.orElse(null)),
                new SoftReference<>(graph.orElse(null)),
                bitmaps.isPresent(),
                !base || graph.isPresent(),
                graph.isPresent() && !graph.get().hasExactDates());
        boolean firstReport = !damaged();
        loaded = found;
        if (needRebuilding()) {
            resources.noteChanged(id);
        }
        if (base && firstReport && !found.goodBitmaps()) {
            resources.reportRebuild(id, "bitmap", pack.name() + PackFiles.BITMAP);
        }
        if (firstReport && !found.goodGraph()) {
            resources.reportRebuild(id, "commit_graph", CommitGraphFile.NAME);
        }
        return new Indexes(bitmaps, graph);
    }
}

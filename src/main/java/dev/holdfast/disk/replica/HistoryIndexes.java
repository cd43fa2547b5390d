package dev.holdfast.disk.replica;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.ReplicaLock;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.PackEntries;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.pack.PackSet;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.model.RepositoryId;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ref.SoftReference;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.eclipse.jgit.internal.storage.commitgraph.CommitGraph;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/**
 * The two indexes over the base's history: its bitmaps, which fetches use, and the commit graph. Both are checked when the
 * bitmaps are loaded. Reads go on without a damaged one, and compaction writes it again from the base. Thread-safe.
 */
public final class HistoryIndexes {
    private final RepositoryId id;
    private final PackSet packs;
    private final PackResources resources;
    private final CommitGraphFile graphFile;
    private volatile @Nullable Loaded loaded;

    /** What was found for one pack, in files with these checksums. */
    private record Loaded(
            StoredPack pack,
            List<Optional<ObjectId>> checksums,
            SoftReference<@Nullable Bitmaps> bitmaps,
            boolean goodBitmaps,
            boolean goodGraph) {
        boolean whole() {
            return goodBitmaps && goodGraph;
        }
    }

    HistoryIndexes(RepositoryId id, PackSet packs, PackResources resources) {
        this.id = id;
        this.packs = packs;
        this.resources = resources;
        this.graphFile = new CommitGraphFile(packs.files().replica());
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
        return load(pack.get());
    }

    public Optional<CommitGraph> graph() throws IOException {
        Optional<StoredPack> base = packs.base();
        return base.isEmpty() ? Optional.empty() : graphFile.read(base.get().requireIndex());
    }

    public Path graphPath() {
        return graphFile.path();
    }

    /** Looks at the files again, and tells whether there is a base and both are good. */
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
        return base.isPresent() && !needRebuilding();
    }

    public boolean needRebuilding() {
        Loaded known = loaded;
        return known != null && !known.whole() && packs.base().equals(Optional.of(known.pack()));
    }

    /** Writes again what is damaged. No repack may run meanwhile. */
    public void rebuild(ObjectReader reader) throws IOException {
        Loaded known = loaded;
        if (known == null || !needRebuilding()) {
            return;
        }
        StoredPack base = known.pack();
        try (Closeable turn = resources.reserveForRepack(id, base.requireIndex().size());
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
            if (!known.goodGraph()) {
                byte[] graph = CommitGraphFile.build(reader, BasePack.tip(entries.index()), Optional.empty());
                Path file = work.directory().resolve(CommitGraphFile.NAME);
                resources.disk().write(file, out -> out.write(graph));
                DurableFiles.move(file, graphFile.path());
            }
        }
        recheck();
    }

    /** Installs a new base by {@code step}, and its synced graph, so that no read finds one without the other. */
    synchronized void installWith(ReplicaLock.Step step, Path graph) throws IOException {
        step.run();
        DurableFiles.move(graph, graphFile.path());
    }

    private List<Optional<ObjectId>> checksums(StoredPack pack) throws IOException {
        return List.of(
                Checksums.of(pack.open(PackFiles.BITMAP)), Checksums.of(DurableFiles.openIfThere(graphFile.path())));
    }

    private Optional<Bitmaps> load(StoredPack pack) throws IOException {
        CheckedIndex index = pack.requireIndex();
        boolean base = pack.kind() == PackKind.BASE;
        List<Optional<ObjectId>> checksums = checksums(pack);
        Optional<Bitmaps> bitmaps = Bitmaps.read(pack, index);
        Loaded found = new Loaded(
                pack,
                checksums,
                new SoftReference<>(bitmaps.orElse(null)),
                bitmaps.isPresent(),
                !base || graphFile.read(index).isPresent());
        boolean news = !needRebuilding();
        loaded = found;
        if (base && !found.whole()) {
            resources.noteChanged(id);
        }
        if (base && news && !found.goodBitmaps()) {
            resources.reportRebuild(id, "bitmap", pack.name() + PackFiles.BITMAP);
        }
        if (news && !found.goodGraph()) {
            resources.reportRebuild(id, "commit_graph", CommitGraphFile.NAME);
        }
        return bitmaps;
    }
}

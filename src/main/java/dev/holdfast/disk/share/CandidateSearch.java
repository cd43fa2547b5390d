package dev.holdfast.disk.share;

import dev.holdfast.disk.HardLinks;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.replica.ObjectStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Lists the packs that a housekeeping run or a new fork may reuse, from the directories alone. No index is read yet. */
public final class CandidateSearch {
    private static final int MAX_BASES = 16;
    private static final int MAX_OTHERS = 64;

    private final List<PackCandidate> own = new ArrayList<>();
    private final List<PackCandidate> likely = new ArrayList<>();
    private final List<PackCandidate> unlikely = new ArrayList<>();
    private final Set<String> names = new HashSet<>();
    private final Set<HardLinks.Inode> inodes = new HashSet<>();

    /** Of the replica's own packs, only the {@code old} ones count: those that it had when the work began. */
    public CandidateSearch(ObjectStore store, List<StoredPack> old, Relatives relatives) throws IOException {
        for (StoredPack pack : store.packs().all()) {
            names.add(pack.name());
            pack.inode(PackFiles.PACK).ifPresent(inodes::add);
        }
        Optional<StoredPack> base = store.packs().base();
        for (StoredPack pack : old) {
            boolean shared = pack.isShared();
            if (pack.kind() == PackKind.BASE ? base.equals(Optional.of(pack)) : shared) {
                own.add(new PackCandidate.Own(pack, pack.bytes(), shared));
            }
        }
        for (Path directory : relatives.all()) {
            for (RelativePack pack : RelativePack.in(directory)) {
                consider(pack, relatives.upstream().contains(directory));
            }
        }
    }

    /** The base packs, best first. */
    public List<PackCandidate> bases() {
        return select(kind -> kind == PackKind.BASE, MAX_BASES);
    }

    /** The packs that could lie beside a base, best first. */
    public List<PackCandidate> others() {
        return select(kind -> kind == PackKind.REST || kind == PackKind.INCOMING, MAX_OTHERS);
    }

    /** Whether there is more to choose from than a base that no other replica has. */
    public boolean offersSharing() {
        return !likely.isEmpty() || !unlikely.isEmpty() || own.stream().anyMatch(PackCandidate::shared);
    }

    /**
     * A pack that a client has laid out is taken only if it is upstream's, or is shared already. So a push to one fork does not by itself
     * shape its relatives' files.
     */
    private void consider(RelativePack pack, boolean upstream) throws IOException {
        Optional<HardLinks.Inode> inode = HardLinks.inode(pack.packFile());
        boolean shared = HardLinks.isShared(pack.packFile());
        boolean trusted = upstream || shared || pack.kind() != PackKind.INCOMING;
        if (inode.isPresent() && trusted && inodes.add(inode.get()) && names.add(pack.name())) {
            (upstream || shared ? likely : unlikely)
                    .add(new PackCandidate.OfRelative(pack, inode.get().bytes(), shared));
        }
    }

    private List<PackCandidate> select(Predicate<PackKind> kinds, int maxOfRelatives) {
        Predicate<PackCandidate> wanted = pack -> kinds.test(pack.kind());
        Stream<PackCandidate> ofRelatives =
                Stream.concat(likely.stream(), unlikely.stream()).filter(wanted).limit(maxOfRelatives);
        return Stream.concat(own.stream().filter(wanted), ofRelatives)
                .sorted(PackCandidate.bestFirst())
                .toList();
    }
}

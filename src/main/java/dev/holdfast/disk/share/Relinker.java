package dev.holdfast.disk.share;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.HardLinks;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.replica.ObjectStore;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.io.function.IOSupplier;
import org.eclipse.jgit.lib.ObjectId;
import org.jboss.logging.Logger;

/**
 * Replaces a replica's files by hard links to their <i>twins</i>: the same parts of packs with the same checksum in other replicas,
 * whatever those packs are named. A twin is linked into a scratch directory, checked there, and then renamed over the replica's file. That
 * happens only if the two are identical, or if the replica's file is damaged or gone. So a crash at any point leaves a file that is no
 * worse than before.
 *
 * <p>One instance can serve many replicas, and hashes each file once. Every method blocks. Not thread-safe.
 */
public final class Relinker {
    private static final Logger LOG = Logger.getLogger(Relinker.class);

    /** One name for each distinct file. */
    private final Map<Role, Map<HardLinks.Inode, Path>> twins = new HashMap<>();

    private final Map<FileInRole, Boolean> verdicts = new HashMap<>();
    private final Set<Role> beingRebuilt = new HashSet<>();

    /** What twins have in common. */
    private record Role(ObjectId packChecksum, SharedPart part) {
        static Role of(OwnFile file) {
            return new Role(file.packChecksum(), file.part());
        }
    }

    private record FileInRole(HardLinks.Inode inode, Role role) {}

    /** Lists the files of the replicas in these directories, as twins for others. */
    public Relinker(List<Path> replicas) throws IOException {
        for (Path replica : replicas) {
            for (RelativePack pack : RelativePack.in(replica)) {
                list(pack);
            }
        }
    }

    /** Relinks the packs that are not known to be damaged. If a damaged file was among them, the relatives are checked too. */
    public void relink(ObjectStore store) throws IOException {
        if (relink(store, undamaged(store))) {
            store.packs().noteDamagedFile();
        }
    }

    /** Relinks the damaged packs too, so no salvage may run meanwhile. Returns whether a damaged or lost file was replaced. */
    public boolean repair(ObjectStore store) throws IOException {
        return relink(store, store.packs().all());
    }

    /**
     * Relinks, and then checks every file. Fails as {@code corrupt} if a pack is damaged. Any other damaged file is rebuilt, but only by
     * the first replica that has it: the others will link the new file.
     */
    public void relinkAndCheck(ObjectStore store) throws IOException {
        relink(store, undamaged(store));
        for (StoredPack pack : undamaged(store)) {
            check(store, pack);
        }
        store.packs().requireNoKnownDamage();
    }

    private void list(RelativePack pack) throws IOException {
        try (FileChannel file = DurableFiles.openIfThere(pack.packFile()).orElse(null)) {
            if (file == null) {
                return;
            }
            ObjectId checksum = Checksums.trailer(file);
            for (SharedPart part : SharedPart.of(pack.kind())) {
                Map<HardLinks.Inode, Path> known =
                        twins.computeIfAbsent(new Role(checksum, part), role -> new LinkedHashMap<>());
                HardLinks.inode(pack.file(part)).ifPresent(inode -> known.putIfAbsent(inode, pack.file(part)));
            }
        }
    }

    private boolean relink(ObjectStore store, List<StoredPack> packs) throws IOException {
        boolean repaired = false;
        for (StoredPack pack : packs) {
            for (OwnFile file : OwnFile.of(store, pack)) {
                // The other parts are of no use without the pack file.
                if (file.part() == SharedPart.PACK || pack.inode(PackFiles.PACK).isPresent()) {
                    repaired |= relink(file);
                }
            }
        }
        if (repaired) {
            store.history().recheck();
        }
        return repaired;
    }

    /** Goes for the good twin with the most links, so that all relatives choose the same. Returns whether it replaced a bad file. */
    private boolean relink(OwnFile own) throws IOException {
        List<Path> candidates = mostLinkedFirst(Role.of(own));
        for (Path twin : candidates) {
            if (HardLinks.inode(twin).equals(own.inode())) {
                if (candidates.size() == 1 || isGood(own)) {
                    return false;
                }
                continue;
            }
            try (ScratchDirectory work = own.store().packs().files().scratch()) {
                Path link = work.directory().resolve("twin");
                if (RelativePack.tryLink(twin, link)
                        && isGood(own, HardLinks.inode(link), () -> DurableFiles.openIfThere(link))) {
                    return replace(own, link);
                }
            }
        }
        return false;
    }

    private boolean replace(OwnFile own, Path goodTwin) throws IOException {
        if (own.hasSameBytesAs(goodTwin)) {
            own.replaceBy(goodTwin);
            return false;
        }
        if (isGood(own)) {
            return false;
        }
        own.replaceBy(goodTwin);
        LOG.warnf(
                "A file of %s in repository %s was damaged or gone, and is replaced by a relative's copy",
                own.pack().name(), own.store().id());
        return true;
    }

    private void check(ObjectStore store, StoredPack pack) throws IOException {
        for (OwnFile file : OwnFile.of(store, pack)) {
            if (isGood(file)) {
                continue;
            }
            if (file.part() == SharedPart.PACK) {
                pack.damaged("is gone, or has the wrong checksum");
            } else if (beingRebuilt.add(Role.of(file))) {
                // Loading a damaged file starts its rebuild.
                pack.recheck();
                store.awaitIndexes();
                store.history().recheck();
            }
            return;
        }
    }

    private List<Path> mostLinkedFirst(Role role) throws IOException {
        Map<Path, Integer> links = new LinkedHashMap<>();
        for (Path twin : twins.getOrDefault(role, Map.of()).values()) {
            links.put(twin, HardLinks.count(twin));
        }
        return links.entrySet().stream()
                .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
                .map(Map.Entry::getKey)
                .toList();
    }

    private boolean isGood(OwnFile own) throws IOException {
        Optional<HardLinks.Inode> inode = own.inode();
        boolean good = isGood(own, inode, own::open);
        if (own.inode().equals(inode)) {
            return good;
        }
        // The replica has rebuilt the file meanwhile, so the verdict may be that of the new file.
        inode.ifPresent(old -> verdicts.remove(new FileInRole(old, Role.of(own))));
        return isGood(own);
    }

    /** Whether a file is fit for the place of {@code own}. */
    private boolean isGood(OwnFile own, Optional<HardLinks.Inode> inode, IOSupplier<Optional<FileChannel>> file)
            throws IOException {
        if (inode.isEmpty()) {
            return false;
        }
        FileInRole checked = new FileInRole(inode.get(), Role.of(own));
        Boolean good = verdicts.get(checked);
        if (good == null) {
            good = own.part().isGood(file.get(), own.packChecksum(), own.pack()::requireIndex);
            verdicts.put(checked, good);
        }
        return good;
    }

    private static List<StoredPack> undamaged(ObjectStore store) {
        return store.packs().all().stream()
                .filter(pack -> pack.damage().isEmpty())
                .toList();
    }
}

package dev.holdfast.disk.repack;

import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.share.SharingChoice;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.io.function.IOStream;

/**
 * The sizes of a replica's packs, from which compaction decides what to do.
 *
 * @param damagedHistoryIndexes whether the base pack's bitmaps or the commit graph must be rebuilt
 */
public record PackCensus(List<Entry> packs, boolean damagedHistoryIndexes) {
    private static final int MAX_PACKS = 32;
    private static final long MIN_INCOMING_BYTES = 4 << 20;

    /** One pack. It is {@code repacked} if housekeeping wrote it or would keep it as shared, and incoming otherwise. */
    record Entry(String name, long bytes, boolean repacked) {}

    public static PackCensus of(OpenReplica replica) throws IOException {
        List<StoredPack> packs = replica.objects().packs().all();
        Set<StoredPack> shared = largestShared(packs);
        List<Entry> entries = packs.stream()
                .filter(pack -> pack.kind() != PackKind.WAITING)
                .map(pack ->
                        new Entry(pack.name(), pack.bytes(), pack.kind() != PackKind.INCOMING || shared.contains(pack)))
                .toList();
        return new PackCensus(entries, replica.objects().history().needRebuilding());
    }

    /** Whether so much has come in since the last housekeeping run that the next run should not wait. */
    public boolean needsRepack() {
        return bytes(false) >= MIN_INCOMING_BYTES && bytes(false) > bytes(true) / 2;
    }

    /** Whether the small packs should be merged. A merge's cost depends on their size, not on the repository's. */
    public boolean needsMerge() {
        return packs.size() > MAX_PACKS;
    }

    /** Chooses incoming packs from the smallest up. Once few remain, it stops at a pack over twice the size of all those chosen. */
    Set<String> toMerge() {
        List<Entry> bySize = packs.stream()
                .filter(entry -> !entry.repacked())
                .sorted(Comparator.comparingLong(Entry::bytes))
                .toList();
        Set<String> chosen = new HashSet<>();
        long total = 0;
        for (Entry entry : bySize) {
            if (entry.bytes() > 2 * total && bySize.size() - chosen.size() < MAX_PACKS / 4) {
                break;
            }
            chosen.add(entry.name());
            total += entry.bytes();
        }
        return chosen;
    }

    /**
     * The largest shared packs among the incoming ones. Unlike a run, this does not ask whether a pack is large enough to be worth it: a
     * pack that a run has kept must not count as incoming, or it would call for the next run.
     */
    private static Set<StoredPack> largestShared(List<StoredPack> packs) throws IOException {
        return IOStream.of(packs)
                .filter(pack -> pack.kind() == PackKind.INCOMING && pack.isShared())
                .sorted((one, other) -> Long.compare(other.bytes(), one.bytes()))
                .limit(SharingChoice.MAX_PACKS)
                .collect(Collectors.toSet());
    }

    private long bytes(boolean repacked) {
        return packs.stream()
                .filter(entry -> entry.repacked() == repacked)
                .mapToLong(Entry::bytes)
                .sum();
    }
}

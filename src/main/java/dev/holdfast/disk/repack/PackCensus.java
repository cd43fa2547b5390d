package dev.holdfast.disk.repack;

import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.replica.OpenReplica;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * How a replica's objects are spread over packs, and what that calls for.
 *
 * @param damagedHistoryIndexes whether the base's bitmaps or the commit graph must be written again
 */
public record PackCensus(List<Entry> packs, boolean damagedHistoryIndexes) {
    private static final int MAX_PACKS = 32;
    private static final long MIN_INCOMING_BYTES = 4 << 20;

    /** One pack. It is settled if housekeeping wrote it. */
    public record Entry(String name, long bytes, boolean settled) {}

    public static PackCensus of(OpenReplica replica) {
        List<Entry> entries = replica.objects().packs().all().stream()
                .filter(pack -> pack.kind() != PackKind.WAITING)
                .map(pack -> new Entry(pack.name(), pack.bytes(), pack.kind() != PackKind.INCOMING))
                .toList();
        return new PackCensus(entries, replica.objects().history().needRebuilding());
    }

    /** Whether so much has come in since the last housekeeping run that the next should not wait. */
    public boolean needsRepack() {
        return bytes(false) >= MIN_INCOMING_BYTES && bytes(false) > bytes(true) / 2;
    }

    /** Whether the small packs should be rolled into one. That costs as much as they hold, whatever the size of the repository. */
    public boolean needsMerge() {
        return packs.size() > MAX_PACKS;
    }

    /** The names of the smallest packs, up to one that is more than twice all smaller ones together and leaves few enough. */
    Set<String> toMerge() {
        List<Entry> bySize = packs.stream()
                .filter(entry -> !entry.settled())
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

    private long bytes(boolean settled) {
        return packs.stream()
                .filter(entry -> entry.settled() == settled)
                .mapToLong(Entry::bytes)
                .sum();
    }
}

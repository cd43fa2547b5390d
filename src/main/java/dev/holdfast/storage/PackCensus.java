package dev.holdfast.storage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** How a replica's objects are spread over packs, and what that calls for. */
public record PackCensus(List<Entry> packs) {
    /** Housekeeping renews the bitmaps once more than one part in so many lies outside them. */
    static final int OUTSIDE_SHARE = 8;

    private static final int MAX_PACKS = 32;
    private static final long MIN_UNINDEXED_BYTES = 4 << 20;

    /** One pack. That with a bitmap is the last full repack's. */
    public record Entry(Path pack, long bytes, boolean bitmap) {}

    /** What housekeeping should do. */
    public enum Need {
        NOTHING,
        /** Roll the small packs into one. It costs as much as they hold, whatever the size of the repository. */
        MERGE,
        REPACK
    }

    public static PackCensus of(LocalReplica replica) throws IOException {
        List<Entry> entries = new ArrayList<>();
        for (Path pack : replica.objects().packs().all()) {
            // Another repack would only write these again.
            if (Files.exists(PackFiles.part(pack, PackFiles.KEEP))) {
                continue;
            }
            long bytes = PackFiles.part(pack, PackFiles.PACK).toFile().length();
            entries.add(new Entry(pack, bytes, Files.exists(PackFiles.part(pack, PackFiles.BITMAP))));
        }
        return new PackCensus(entries);
    }

    public Need need() {
        if (bytes(false) >= MIN_UNINDEXED_BYTES && bytes(false) > bytes(true) / 2) {
            return Need.REPACK;
        }
        return packs.size() > MAX_PACKS ? Need.MERGE : Need.NOTHING;
    }

    /** The one pack with bitmaps, if the others are small beside it. */
    Optional<Path> mainPack() {
        List<Path> indexed =
                packs.stream().filter(Entry::bitmap).map(Entry::pack).toList();
        return indexed.size() == 1 && bytes(false) <= bytes(true) / OUTSIDE_SHARE
                ? Optional.of(indexed.get(0))
                : Optional.empty();
    }

    /** The smallest packs, up to one that is more than twice all smaller ones together and leaves few enough. */
    List<Path> toMerge() {
        List<Entry> bySize = packs.stream()
                .filter(entry -> !entry.bitmap())
                .sorted(Comparator.comparingLong(Entry::bytes))
                .toList();
        List<Path> chosen = new ArrayList<>();
        long total = 0;
        for (Entry entry : bySize) {
            if (entry.bytes() > 2 * total && bySize.size() - chosen.size() < MAX_PACKS / 4) {
                break;
            }
            chosen.add(entry.pack());
            total += entry.bytes();
        }
        return chosen;
    }

    private long bytes(boolean withBitmap) {
        return packs.stream()
                .filter(entry -> entry.bitmap() == withBitmap)
                .mapToLong(Entry::bytes)
                .sum();
    }
}

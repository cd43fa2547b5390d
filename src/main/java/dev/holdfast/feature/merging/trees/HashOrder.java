package dev.holdfast.feature.merging.trees;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/**
 * The order in which Git goes through a hash table of paths. In two places that order decides between equally good renames, such as two
 * identical copies of a moved file. Any other order would give a different tree there, with no conflict to show it.
 */
final class HashOrder {
    private static final int FIRST_BUCKETS = 64;
    private static final int GROWTH = 4;
    private static final int FULL_PERCENT = 80;
    private static final int FNV_BASIS = 0x811c9dc5;
    private static final int FNV_PRIME = 0x01000193;

    private HashOrder() {}

    private record Hashed<T>(T item, int hash) {}

    /** The items are given in the order in which they were put into the table. */
    static <T> List<T> of(Collection<T> items, Function<T, String> path) {
        List<Hashed<T>> table = new ArrayList<>();
        int buckets = FIRST_BUCKETS;
        for (T item : items) {
            table.add(new Hashed<>(item, hash(path.apply(item))));
            if (table.size() > (long) buckets * FULL_PERCENT / 100) {
                // A table that grows puts its entries into the new one in its own order.
                arrange(table, buckets);
                buckets *= GROWTH;
            }
        }
        arrange(table, buckets);
        return table.stream().map(Hashed::item).toList();
    }

    /** By bucket, and within a bucket the last that was put in comes first. */
    private static <T> void arrange(List<Hashed<T>> table, int buckets) {
        Collections.reverse(table);
        table.sort(Comparator.comparingInt(entry -> entry.hash() & (buckets - 1)));
    }

    private static int hash(String octets) {
        return octets.chars().reduce(FNV_BASIS, (hash, octet) -> (hash * FNV_PRIME) ^ octet);
    }
}

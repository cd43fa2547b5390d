package dev.holdfast.feature.merging.trees;

import static java.util.stream.Collectors.joining;

import dev.holdfast.feature.merging.trees.MergeComparison.Pair;
import dev.holdfast.feature.merging.trees.Snapshot.Item;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Two seeded commits to merge. Their few names and similar contents make the changes of the two sides meet in every way. */
final class RandomMerge {
    private static final List<String> NAMES = List.of("a", "b", "c", "a.txt", "a-b", "d", "caf\u00e9", "e");
    private static final int LINES = 12;

    private final CommitPack pack;
    private final Random random;
    private final int names;

    /** The share of changes, in percent, that make anything but plain files. */
    private final int oddness;

    /** The share of new files, in percent, that are like one that is there. */
    private final int likeness;

    private record Commit(String sha, Snapshot files) {}

    private RandomMerge(CommitPack pack, long seed) {
        this.pack = pack;
        this.random = new Random(new SplittableRandom(seed).nextLong());
        this.names = 3 + random.nextInt(NAMES.size() - 2);
        this.oddness = List.of(0, 10, 40).get(random.nextInt(3));
        this.likeness = List.of(0, 20, 70).get(random.nextInt(3));
    }

    static Pair of(CommitPack pack, long seed) {
        return new RandomMerge(pack, seed).make();
    }

    private Pair make() {
        Snapshot files = new Snapshot();
        files.padsModes = random.nextInt(100) < oddness;
        for (int left = 2 + random.nextInt(random.nextBoolean() ? 4 : 24); left > 0; left--) {
            files.put(path(random), item(files, random));
        }
        List<Commit> tips = List.of(commit(files, List.of()));
        // Each further round merges the same commits in different ways, which makes them all merge bases.
        for (int round = random.nextInt(3) == 0 ? 2 + random.nextInt(3) : 1; round > 0; round--) {
            long shared = random.nextLong();
            List<Commit> next = new ArrayList<>();
            for (int left = round == 1 ? 2 : 2 + random.nextInt(2); left > 0; left--) {
                next.add(commit(changed(combined(tips), shared), tips));
            }
            tips = next;
        }
        return new Pair(tips.get(0).sha(), tips.get(1).sha());
    }

    /** Dates are often equal or skewed, which bears on the order of merge bases. */
    private Commit commit(Snapshot files, List<Commit> parents) {
        return new Commit(
                pack.commit(
                        files,
                        random.nextInt(3),
                        parents.stream().map(Commit::sha).toList()),
                files);
    }

    private Snapshot combined(List<Commit> parents) {
        Snapshot files = parents.get(random.nextInt(4) == 0 ? parents.size() - 1 : 0)
                .files()
                .copy();
        if (random.nextInt(3) == 0) {
            pick(parents, random).files().items.forEach((path, item) -> {
                if (random.nextBoolean()) {
                    files.put(path, item);
                }
            });
        }
        return files;
    }

    private Snapshot changed(Snapshot files, long shared) {
        if (random.nextInt(5) == 0) {
            change(files, new Random(shared));
        }
        for (int left = 1 + random.nextInt(4); left > 0; left--) {
            change(files, random);
        }
        return files;
    }

    private void change(Snapshot files, Random choices) {
        if (files.items.isEmpty()) {
            files.put(path(choices), item(files, choices));
            return;
        }
        String path = pick(files.paths(), choices);
        String directory = path.contains("/")
                ? path.substring(0, path.indexOf('/', choices.nextInt(path.lastIndexOf('/') + 1)))
                : path;
        Item item = files.items.get(path);
        switch (choices.nextInt(16)) {
            case 0, 1, 2, 3 -> files.put(path, edited(item, 1, choices));
            case 4 -> files.remove(choices.nextInt(3) == 0 ? directory : path);
            case 5 -> files.put(path(choices), item(files, choices));
            case 6 -> files.put(directory + "/" + pick(NAMES, choices), item(files, choices));
            case 7 -> files.put(choices.nextBoolean() ? path : directory, item(files, choices));
            case 8, 9 -> files.remove(path).put(path(choices), edited(item, choices.nextInt(3), choices));
            case 10 -> files.remove(path).put(path(choices), edited(item, 2 + choices.nextInt(7), choices));
            case 11 -> files.remove(path).put(name(choices) + "/" + path, edited(item, choices.nextInt(5), choices));
            case 12 -> {
                files.remove(path);
                for (int copies = 2 + choices.nextInt(3); copies > 0; copies--) {
                    files.put(choices.nextInt(100) + "/" + name(choices), edited(item, choices.nextInt(2), choices));
                }
            }
            case 13, 14 -> moveDirectory(files, directory, choices);
            default -> {
                if (item.mode().startsWith("100") && choices.nextInt(4) > 0) {
                    files.put(
                            path,
                            item.mode().equals(Snapshot.FILE) ? Snapshot.EXECUTABLE : Snapshot.FILE,
                            item.content());
                } else {
                    addMany(files, choices);
                }
            }
        }
    }

    private void moveDirectory(Snapshot files, String directory, Random choices) {
        Map<String, Item> moved = new TreeMap<>(files.below(directory));
        files.remove(directory);
        List<String> targets = List.of(path(choices), path(choices));
        moved.forEach((path, item) -> files.put(
                targets.get(choices.nextInt(4) / 3) + path.substring(directory.length()),
                edited(item, choices.nextInt(3), choices)));
    }

    /** Many new paths change which directories Git opens, and in what order. */
    private void addMany(Snapshot files, Random choices) {
        String prefix = choices.nextBoolean() ? name(choices) + "/" : "";
        for (int left = choices.nextInt(80); left > 0; left--) {
            files.put(prefix + left + "/" + path(choices), item(files, choices));
        }
    }

    private Item item(Snapshot files, Random choices) {
        if (choices.nextInt(100) < oddness) {
            return switch (choices.nextInt(8)) {
                case 0 -> new Item(Snapshot.SYMLINK, "target" + choices.nextInt(3));
                case 1 -> new Item(Snapshot.SUBMODULE, "commit" + choices.nextInt(3));
                case 2 -> new Item(Snapshot.FILE, "\0" + text(choices));
                case 3 -> new Item(Snapshot.FILE, "");
                case 4 -> new Item(Snapshot.TREE, "");
                case 5 -> new Item("100664", text(choices).replace("\n", "\r\n"));
                case 6 -> new Item(Snapshot.FILE, text(choices) + "no end of line ".repeat(4));
                default -> new Item(Snapshot.EXECUTABLE, text(choices));
            };
        }
        return !files.items.isEmpty() && choices.nextInt(100) < likeness
                ? edited(files.items.get(pick(files.paths(), choices)), choices.nextInt(3), choices)
                : new Item(Snapshot.FILE, text(choices));
    }

    private static Item edited(Item item, int edits, Random choices) {
        if (edits == 0 || item.mode().equals(Snapshot.TREE)) {
            return item;
        }
        if (!item.mode().startsWith("100")) {
            return new Item(item.mode(), item.content() + choices.nextInt(2));
        }
        List<String> lines = Arrays.asList(item.content().split("\n", -1));
        for (int left = edits; left > 0; left--) {
            lines.set(choices.nextInt(Math.max(1, lines.size() - 1)), line(choices));
        }
        return new Item(item.mode(), String.join("\n", lines));
    }

    private static String text(Random choices) {
        return IntStream.range(0, LINES)
                .mapToObj(unused -> line(choices) + "\n")
                .collect(joining());
    }

    /** Lines of one length make many renames equally good. */
    private static String line(Random choices) {
        return "line " + (100_000 + choices.nextInt(900_000));
    }

    private String path(Random choices) {
        return IntStream.rangeClosed(0, choices.nextInt(3))
                .mapToObj(unused -> name(choices))
                .collect(joining("/"));
    }

    private String name(Random choices) {
        return NAMES.get(choices.nextInt(names));
    }

    private static <T> T pick(List<T> items, Random choices) {
        return items.get(choices.nextInt(items.size()));
    }
}

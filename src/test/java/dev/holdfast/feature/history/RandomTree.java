package dev.holdfast.feature.history;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.harness.Git;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.ObjectId;

/** The files of one commit of a {@link TangledHistory}. Paths and contents have one character for each byte. */
final class RandomTree {
    private static final List<String> DIRECTORIES =
            List.of("", "", "a/", "a/", "a/b/", "a/b/c/", "a.b/", "d\u00e9j\u00e0/", "with space/");
    private static final List<String> NAMES = List.of(
            "a0", "b", "main.c", "x.txt", "caf\u00e9", "caf\u00c3\u00a9", "it's *", "new\nline", "n".repeat(120));
    private static final List<String> WORDS = List.of(
            "alpha", "Beta", "GAMMA", "a.b", "(x)", "na\u00c3\u00afve", "NA\u00c3\u008fVE", "\u00ff", "\t", " ");
    private static final String FILE = "100644";
    private static final String EXECUTABLE = "100755";
    private static final String SYMLINK = "120000";
    private static final String SUBMODULE = "160000";
    private static final String EMPTY_DIRECTORY = "40000";

    private final Random random;
    private final NavigableMap<String, Entry> files;

    private record Entry(String mode, String content) {
        boolean isText() {
            return mode.startsWith("100") && !content.contains("\0");
        }

        List<String> lines() {
            return new ArrayList<>(List.of(content.split("(?<=\n)", 0)));
        }
    }

    RandomTree(Random random) {
        this(random, new TreeMap<>());
    }

    private RandomTree(Random random, NavigableMap<String, Entry> files) {
        this.random = random;
        this.files = files;
    }

    Set<String> paths() {
        return files.keySet();
    }

    RandomTree changed(int changes) {
        RandomTree next = new RandomTree(random, new TreeMap<>(files));
        IntStream.range(0, changes).forEach(change -> next.change());
        return next;
    }

    /** Each path that differs is taken from one side, or joined from both. */
    RandomTree mergedWith(RandomTree other) {
        RandomTree merged = changed(0);
        other.files.forEach((path, theirs) -> {
            Entry ours = files.get(path);
            if (ours != null && !ours.equals(theirs) && ours.isText() && theirs.isText() && random.nextInt(3) == 0) {
                List<String> added = theirs.lines();
                added.removeAll(ours.lines());
                merged.put(path, new Entry(ours.mode, String.join("", added) + ours.content));
            } else if (random.nextInt(ours == null ? 5 : 2) > 0) {
                merged.put(path, theirs);
            }
        });
        return merged;
    }

    ObjectId write(Git git) {
        return write(git, files);
    }

    private void change() {
        if (files.size() < 8) {
            put(newPath(), newEntry());
            return;
        }
        String path = pick(List.copyOf(files.keySet()));
        Entry old = files.get(path);
        switch (random.nextInt(20)) {
            case 0, 1 -> put(newPath(), newEntry());
            case 2 -> files.remove(path);
            case 3 -> put(newPath(), files.remove(path));
            case 4, 5 -> put(newPath(), edited(files.remove(path)));
            case 6 ->
                put(
                        path,
                        old.mode.startsWith("100")
                                ? new Entry(old.mode.equals(FILE) ? EXECUTABLE : FILE, old.content)
                                : newEntry());
            case 7 -> put(random.nextBoolean() ? path : path + "/inner", newEntry());
            case 8 -> put(path, old.isText() ? new Entry(old.mode, old.content.replaceFirst(" ", " \t ")) : old);
            default -> put(path, edited(old));
        }
    }

    /** Whatever is in the way goes: a file at one of the path's directories, or a directory at the path. */
    private void put(String path, Entry entry) {
        files.keySet().removeIf(other -> path.startsWith(other + "/") || other.startsWith(path + "/"));
        files.put(path, entry);
    }

    private String newPath() {
        return pick(DIRECTORIES) + pick(NAMES);
    }

    private Entry newEntry() {
        return switch (random.nextInt(16)) {
            case 0 -> new Entry(SYMLINK, pick(List.of("alpha", "../x.txt", "/etc/alpha")));
            case 1 -> new Entry(SUBMODULE, "%040x".formatted(1 + random.nextInt(1000)));
            case 2 -> new Entry(FILE, "alpha\0" + text(3));
            case 3 -> new Entry(pick(List.of(FILE, EMPTY_DIRECTORY)), "");
            case 4, 5 -> new Entry(FILE, text(12).replace("\n", "\r\n"));
            case 6 -> new Entry(EXECUTABLE, text(12) + "no end of line");
            default -> new Entry(FILE, text(8 + random.nextInt(25)));
        };
    }

    private Entry edited(Entry old) {
        if (!old.isText()) {
            return newEntry();
        }
        List<String> lines = old.lines();
        int place = random.nextInt(lines.size());
        lines.subList(place, Math.min(lines.size(), place + random.nextInt(3))).clear();
        lines.add(place, text(random.nextInt(4)).replace("\n", old.content.contains("\r") ? "\r\n" : "\n"));
        return new Entry(old.mode, String.join("", lines));
    }

    /** No two lines are the same, so only one shortest diff exists unless lines have been moved. */
    private String text(int lines) {
        return Stream.generate(() -> pick(WORDS) + " " + Long.toHexString(random.nextLong()) + " " + pick(WORDS) + "\n")
                .limit(lines)
                .collect(Collectors.joining());
    }

    /** Git sorts a directory as if its name ended with a slash. */
    private static ObjectId write(Git git, Map<String, Entry> files) {
        Map<String, Map<String, Entry>> directories = new TreeMap<>();
        Map<String, String> entries = new TreeMap<>();
        files.forEach((path, entry) -> {
            String[] parts = path.split("/", 2);
            if (parts.length > 1) {
                directories.computeIfAbsent(parts[0], name -> new TreeMap<>()).put(parts[1], entry);
            } else if (entry.mode.equals(EMPTY_DIRECTORY)) {
                directories.put(path, Map.of());
            } else {
                ObjectId id = entry.mode.equals(SUBMODULE)
                        ? ObjectId.fromString(entry.content)
                        : git.writeObject("blob", entry.content.getBytes(ISO_8859_1));
                entries.put(path, treeEntry(entry.mode, path, id));
            }
        });
        directories.forEach((name, below) -> entries.put(name + "/", treeEntry("40000", name, write(git, below))));
        return git.writeObject("tree", String.join("", entries.values()).getBytes(ISO_8859_1));
    }

    private static String treeEntry(String mode, String name, ObjectId id) {
        return mode + " " + name + "\0" + new String(HexFormat.of().parseHex(id.name()), ISO_8859_1);
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}

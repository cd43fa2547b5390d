package dev.holdfast.damage.seeded;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A seeded history, and the pushes that make it. It is built once and replayed into many repositories. */
final class KnownHistory {
    static final String MAIN = "refs/heads/main";
    static final String NONE = "0".repeat(40);

    private static final List<String> PATHS = List.of("README", "notes", "src/one", "src/three", "src/two");
    private static final int LINES = 30;

    final ObjectGraph objects = new ObjectGraph();

    /** Their branches are deleted before the first housekeeping. Only the first has a pin. */
    final Revision pinned;

    final Revision abandoned;

    /** It came with a push that was refused, so only the unreachable list knows its age. */
    final Revision stray;

    final Push opening;
    final Push deletions;
    final Push refused;

    /** They follow the first housekeeping, and so stay in packs of their own. */
    final List<Push> later;

    /** It is made after the damage, and its deltas need objects that are stored already. */
    final Push last;

    /** Retained commits, some from each pack. */
    final List<Revision> landmarks;

    private final Random random;

    /** A commit that changes one line of the file at {@code path}. {@code before} is that file's former text. */
    record Revision(
            String sha,
            List<String> parents,
            String tree,
            String message,
            SortedMap<String, String> files,
            String path,
            String before) {}

    record Update(String ref, String from, String to) {}

    @SuppressWarnings("ArrayRecordComponent")
    record Push(List<Update> updates, byte[] pack) {
        void applyTo(Map<String, String> refs) {
            updates.forEach(update -> refs.put(update.ref(), update.to()));
            refs.values().removeIf(NONE::equals);
        }
    }

    /** The longer the default branch is, the less the later pushes add to it, and the likelier housekeeping keeps the base. */
    KnownHistory(long seed, int mainLength) {
        random = new Random(seed);
        List<Revision> main = new ArrayList<>(List.of(root()));
        while (main.size() < mainLength) {
            main.add(change(main.get(main.size() - 1)));
        }
        Revision middle = main.get(mainLength / 2);
        Revision base = main.get(mainLength - 1);
        Revision topic = change(change(middle));
        pinned = change(change(base));
        abandoned = change(middle);
        stray = change(base);
        Revision newMain = change(base);
        Revision newTopic = change(change(topic));
        Revision feature = change(newMain);
        landmarks = List.of(main.get(1), middle, base, topic, pinned, newMain, newTopic, feature);

        Map<String, String> refs = new HashMap<>();
        opening = push(
                refs,
                Map.of(
                        MAIN,
                        base.sha(),
                        "refs/heads/topic",
                        topic.sha(),
                        "refs/heads/reviewed",
                        pinned.sha(),
                        "refs/heads/abandoned",
                        abandoned.sha(),
                        "refs/tags/v1",
                        objects.tag("v1", middle.sha())));
        deletions = push(refs, Map.of("refs/heads/reviewed", NONE, "refs/heads/abandoned", NONE));
        refused = new Push(
                List.of(new Update(MAIN, middle.sha(), stray.sha())),
                objects.pack(List.of(stray.sha()), refs.values()));
        later = List.of(
                push(refs, Map.of(MAIN, newMain.sha(), "refs/tags/v2", objects.tag("v2", newMain.sha()))),
                push(refs, Map.of("refs/heads/topic", newTopic.sha(), "refs/heads/feature", feature.sha())));
        last = push(
                refs,
                Map.of(
                        MAIN,
                        change(newMain).sha(),
                        "refs/heads/fix",
                        change(middle).sha()));
    }

    private Push push(Map<String, String> refs, Map<String, String> values) {
        List<Update> updates = new TreeMap<>(values)
                .entrySet().stream()
                        .map(ref -> new Update(ref.getKey(), refs.getOrDefault(ref.getKey(), NONE), ref.getValue()))
                        .toList();
        List<String> wanted =
                values.values().stream().filter(sha -> !sha.equals(NONE)).toList();
        Push push = new Push(updates, wanted.isEmpty() ? new byte[0] : objects.pack(wanted, refs.values()));
        push.applyTo(refs);
        return push;
    }

    private Revision root() {
        SortedMap<String, String> files = new TreeMap<>();
        PATHS.forEach(
                path -> files.put(path, Stream.generate(this::line).limit(LINES).collect(Collectors.joining())));
        return commit(List.of(), files, PATHS.get(0), "");
    }

    private Revision change(Revision parent) {
        String path = PATHS.get(random.nextInt(PATHS.size()));
        String before = parent.files().get(path);
        SortedMap<String, String> files = new TreeMap<>(parent.files());
        files.put(path, before.replace(before.lines().toList().get(random.nextInt(LINES)) + "\n", line()));
        return commit(List.of(parent.sha()), files, path, before);
    }

    private Revision commit(List<String> parents, SortedMap<String, String> files, String path, String before) {
        String tree = objects.tree(files);
        String message = "Change " + line();
        return new Revision(objects.commit(tree, parents, message), parents, tree, message, files, path, before);
    }

    /** No two are alike, here or in another history. */
    private String line() {
        return "%016x%016x\n".formatted(random.nextLong(), random.nextLong());
    }
}

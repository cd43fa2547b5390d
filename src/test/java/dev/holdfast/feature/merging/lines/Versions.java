package dev.holdfast.feature.merging.lines;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Three versions of a text, with one character for each byte. */
record Versions(String base, String ours, String theirs) {
    /** Mostly repetitive lines, so that many diffs are equally short and the choice among them decides the merge. */
    static Versions random(long seed) {
        Random random = new Random(new SplittableRandom(seed).nextLong());
        int size = random.nextInt(pick(random, 6, 20, 20, 60, 60, 400, 400, 2000));
        int kinds = pick(random, 1, 2, 3, 5, 12, 50);
        int uniquePercent = pick(random, 0, 0, 2, 30, 80);
        int crlfPercent = pick(random, 0, 0, 0, 50, 90, 100);
        Supplier<String> line = () -> {
            int kind = random.nextInt(100) < uniquePercent ? random.nextInt(1 << 30) : random.nextInt(kinds);
            String text = kind == 0 ? "" : " ".repeat(kind % 3) + kind + "\u00e9";
            return text + (random.nextInt(100) < crlfPercent ? "\r\n" : "\n");
        };
        int edits = pick(random, 1, 1, 2, 4, 1 + size / 4);
        List<String> base = Stream.generate(line).limit(size).toList();
        List<String> common = random.nextInt(3) == 0 ? edit(base, edits, line, random) : base;
        List<String> ours = edit(common, edits, line, random);
        List<String> theirs = edit(common, edits, line, random);
        int cutPercent = pick(random, 0, 0, 50, 100);
        return new Versions(join(base, cutPercent, random), join(ours, cutPercent, random), join(theirs, cutPercent, random));
    }

    /** Each edit deletes some lines, and adds new lines or copies of old ones. */
    private static List<String> edit(List<String> before, int most, Supplier<String> line, Random random) {
        List<String> lines = new ArrayList<>(before);
        for (int left = 1 + random.nextInt(most); left > 0; left--) {
            int at = random.nextInt(lines.size() + 1);
            int span = pick(random, 2, 2, 4, 12);
            int from = random.nextInt(before.size() + 1);
            lines.subList(at, Math.min(lines.size(), at + random.nextInt(span))).clear();
            lines.addAll(
                    at,
                    random.nextInt(3) == 0
                            ? before.subList(from, Math.min(before.size(), from + random.nextInt(span)))
                            : Stream.generate(line).limit(random.nextInt(span)).toList());
        }
        return lines;
    }

    private static String join(List<String> lines, int cutPercent, Random random) {
        String text = String.join("", lines);
        return random.nextInt(100) < cutPercent && !text.isEmpty() ? text.substring(0, text.length() - 1) : text;
    }

    private static int pick(Random random, int... choices) {
        return choices[random.nextInt(choices.length)];
    }
}

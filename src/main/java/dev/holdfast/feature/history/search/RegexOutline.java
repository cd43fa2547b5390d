package dev.holdfast.feature.history.search;

import dev.holdfast.platform.errors.Input;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * What is known of a pattern, or of a part of it, before it is compiled. Most malformed patterns get some outline, and RE2 refuses them.
 *
 * @param size about how many instructions RE2 compiles it to, once repetitions are written out
 * @param required every match holds one of these texts. Empty if no such texts are known
 */
record RegexOutline(long size, List<String> required) {
    /** Each text costs one pass over the files. */
    private static final int MAX_REQUIRED = 16;

    /** Sizes stop growing here, so that they cannot overflow. */
    private static final long HUGE = Integer.MAX_VALUE;

    static RegexOutline of(List<RegexToken> tokens) {
        Deque<Group> open = new ArrayDeque<>(List.of(new Group()));
        for (RegexToken token : tokens) {
            Group group = open.getLast();
            switch (token.kind()) {
                case OPEN -> open.addLast(new Group());
                case CLOSE -> {
                    if (open.size() > 1) {
                        RegexOutline inner = open.removeLast().finish();
                        open.getLast().add(new RegexOutline(inner.size + 2, inner.required), "");
                    }
                }
                case OR -> group.endAlternative();
                case REPEAT -> group.repeatLast(token);
                case LITERAL -> group.add(new RegexOutline(1, List.of(token.character())), token.character());
                // These are no operands: a repetition after them applies to what came before them.
                case FLAGS, QUOTED -> {}
                default -> group.add(new RegexOutline(1, List.of()), "");
            }
        }
        return open.getFirst().finish();
    }

    /** The longer the shortest of the texts is, the fewer lines hold one of them. */
    private static List<String> rarer(List<String> one, List<String> other) {
        return shortest(other) > shortest(one) ? other : one;
    }

    private static int shortest(List<String> texts) {
        return texts.stream().mapToInt(String::length).min().orElse(0);
    }

    /** One operand of a sequence. {@code character} is empty unless the operand is exactly that one character. */
    private record Operand(RegexOutline outline, String character) {}

    private static final class Group {
        private final List<Operand> sequence = new ArrayList<>();
        private final List<List<String>> requiredByAlternative = new ArrayList<>();
        private long size;

        void add(RegexOutline outline, String character) {
            sequence.add(new Operand(outline, character));
        }

        void repeatLast(RegexToken repeat) {
            if (sequence.isEmpty()) {
                throw Input.invalid("q", "is not a regular expression: it repeats nothing");
            }
            RegexOutline last = sequence.remove(sequence.size() - 1).outline();
            long repeated = Math.min(HUGE, last.size * repeat.copies() + 1);
            add(new RegexOutline(repeated, repeat.isOptional() ? List.of() : last.required), "");
        }

        void endAlternative() {
            List<String> best = List.of();
            String run = "";
            for (Operand operand : sequence) {
                run = operand.character().isEmpty() ? "" : run + operand.character();
                best = rarer(best, run.isEmpty() ? operand.outline().required : List.of(run));
                size += operand.outline().size;
            }
            size += requiredByAlternative.isEmpty() ? 0 : 3;
            requiredByAlternative.add(best);
            sequence.clear();
        }

        RegexOutline finish() {
            endAlternative();
            List<String> all = requiredByAlternative.stream()
                    .flatMap(List::stream)
                    .distinct()
                    .toList();
            boolean known =
                    all.size() <= MAX_REQUIRED && requiredByAlternative.stream().noneMatch(List::isEmpty);
            return new RegexOutline(Math.min(HUGE, size), known ? all : List.of());
        }
    }
}

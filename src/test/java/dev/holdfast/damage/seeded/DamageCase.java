package dev.holdfast.damage.seeded;

import dev.holdfast.harness.ReplicaFile;
import dev.holdfast.harness.SilentDamage.Way;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * What is damaged, how and when, and what meets the damage first.
 *
 * @param seed of the case's other choices, such as the file and the bit
 */
public record DamageCase(int number, ReplicaFile kind, Way way, When when, Operation first, Copies copies, long seed) {
    /** What the node is doing while its file is damaged. */
    public enum When {
        RUNNING,
        STOPPED
    }

    public enum Operation {
        READ_COMMIT,
        READ_TREE,
        READ_FILE,
        DIFF,
        CLONE,
        PIN,
        PUSH,
        PRUNE,
        BACK_UP,
        ADD_REPLICA,
        LOWER_FACTOR;

        boolean changesFactor() {
            return this == ADD_REPLICA || this == LOWER_FACTOR;
        }
    }

    public enum Copies {
        /** On a node that is in no cluster. */
        SINGLE_NODE,
        /** In a cluster of three nodes. */
        ONE_COPY,
        THREE_COPIES
    }

    /**
     * Any 32 cases in a row have every kind in every way, and every operation. As 11 operations and 4 settings have no
     * common divisor, 1,408 cases have every combination once.
     */
    public static List<DamageCase> deal(long seed, int count) {
        Random random = new Random(seed);
        List<Operation> operations = shuffled(List.of(Operation.values()), random);
        List<ReplicaFile> kinds = List.of(ReplicaFile.values());
        List<Way> ways = kinds.stream()
                .flatMap(kind -> shuffled(List.of(Way.values()), random).stream())
                .toList();
        List<DamageCase> cases = new ArrayList<>();
        for (int number = 0; number < count; number++) {
            int pair = number % ways.size();
            int turn = pair + number / ways.size();
            Operation first = operations.get(turn % operations.size());
            Copies one = !first.changesFactor() && random.nextInt(3) == 0 ? Copies.SINGLE_NODE : Copies.ONE_COPY;
            cases.add(new DamageCase(
                    number,
                    kinds.get(pair / Way.values().length),
                    ways.get(pair),
                    turn % 2 == 0 ? When.RUNNING : When.STOPPED,
                    first,
                    turn % 4 < 2 ? one : Copies.THREE_COPIES,
                    random.nextLong()));
        }
        return cases;
    }

    static <T> List<T> shuffled(List<T> items, Random random) {
        List<T> copy = new ArrayList<>(items);
        Collections.shuffle(copy, random);
        return copy;
    }

    boolean replicated() {
        return copies == Copies.THREE_COPIES;
    }

    /** Only damage to the one copy of a pack can take objects out of service. */
    boolean mayLoseObjects() {
        return kind == ReplicaFile.PACK && !replicated();
    }

    /** A repository that is to get its third replica begins with two. */
    int initialFactor() {
        return !replicated() ? 1 : first == Operation.ADD_REPLICA ? 2 : 3;
    }

    @Override
    public String toString() {
        return "case %d: %s %s %s %s %s".formatted(number, kind, way, when, first, copies);
    }
}

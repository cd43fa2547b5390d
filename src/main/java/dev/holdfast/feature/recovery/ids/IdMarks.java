package dev.holdfast.feature.recovery.ids;

import java.util.Map;

/**
 * How far a database had come. No number in it ever falls, unless the database forgets.
 *
 * @param epoch raised with each new seal, and so after each start of PostgreSQL. It is 0 until a node first uses the database
 * @param last the last number drawn from each sequence, by name
 */
record IdMarks(long epoch, Map<String, Long> last) {
    static final IdMarks NONE = new IdMarks(0, Map.of());

    long last(IdSequence sequence) {
        return last.getOrDefault(sequence.name(), 0L);
    }

    boolean exceed(IdMarks other) {
        return epoch > other.epoch
                || IdSequence.ALL.stream().anyMatch(sequence -> last(sequence) > other.last(sequence));
    }
}

package dev.holdfast.feature.recovery.ids;

import io.vertx.core.json.JsonObject;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A record of how far a database had come in giving out IDs. None of its numbers ever falls, unless the database loses transactions.
 *
 * @param epoch raised with each new seal, and so after each start of PostgreSQL. It is 0 until a node first uses the database
 * @param last the last number drawn from each sequence, by name
 */
record IdMarks(long epoch, Map<String, Long> last) {
    static final IdMarks NONE = new IdMarks(0, Map.of());

    static IdMarks of(long epoch, JsonObject last) {
        return new IdMarks(epoch, last.fieldNames().stream().collect(Collectors.toMap(name -> name, last::getLong)));
    }

    JsonObject lastAsJson() {
        return new JsonObject(Map.<String, Object>copyOf(last));
    }

    /** Whether any of these marks is higher than the other's, which shows that the other database has lost something. */
    boolean exceed(IdMarks other) {
        return epoch > other.epoch
                || other.last.entrySet().stream()
                        .anyMatch(theirs -> last.getOrDefault(theirs.getKey(), 0L) > theirs.getValue());
    }
}

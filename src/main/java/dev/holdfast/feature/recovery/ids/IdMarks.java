package dev.holdfast.feature.recovery.ids;

import io.vertx.core.json.JsonObject;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * How far a database had come. No number in it ever falls, unless the database forgets.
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

    boolean exceed(IdMarks other) {
        return epoch > other.epoch
                || other.last.entrySet().stream()
                        .anyMatch(theirs -> last.getOrDefault(theirs.getKey(), 0L) > theirs.getValue());
    }
}

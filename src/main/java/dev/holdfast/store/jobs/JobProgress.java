package dev.holdfast.store.jobs;

import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/**
 * How far a long job has come. A job that starts again may count from the beginning.
 *
 * @param step what the job is doing, which also says what it counts
 * @param total null while it is not known
 */
public record JobProgress(String step, long done, @Nullable Long total) {
    static @Nullable JobProgress from(@Nullable JsonObject stored) {
        return stored == null
                ? null
                : new JobProgress(stored.getString("step"), stored.getLong("done"), stored.getLong("total"));
    }

    JsonObject toJson() {
        return new JsonObject().put("step", step).put("done", done).put("total", total);
    }
}

package dev.holdfast.feature.adoption;

import dev.holdfast.model.Actors;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobKey;
import io.vertx.core.json.JsonObject;
import java.util.Map;

/**
 * A checked request to adopt a node's untracked directories. It is stored as the arguments of its job.
 *
 * @param prefix the directory below which to adopt, or empty for the whole disk
 * @param formerReplicas whether directories that were replicas are adopted too
 * @param actor the name of the token that asked
 */
record BulkAdoption(String prefix, int replicationFactor, boolean formerReplicas, String actor) {
    static final String ACTOR = "actor";

    static BulkAdoption of(Job job) {
        JsonObject arguments = new JsonObject(job.arguments());
        return new BulkAdoption(
                arguments.getString("prefix"),
                arguments.getInteger("replication_factor"),
                arguments.getBoolean("former_replicas"),
                arguments.getString(ACTOR, Actors.UNKNOWN));
    }

    JobKey job(String node) {
        Map<String, Object> arguments = Map.of(
                "prefix",
                prefix,
                "replication_factor",
                replicationFactor,
                "former_replicas",
                formerReplicas,
                ACTOR,
                actor);
        return new JobKey(AdoptionJob.KIND, JobKey.NO_REPOSITORY, node, arguments);
    }

    boolean covers(String replicaPath) {
        return prefix.isEmpty() || (replicaPath + "/").startsWith(prefix + "/");
    }
}

package dev.holdfast.model;

/**
 * Which replica a storage call is about, and what the catalog said of its repository just before.
 *
 * @param origin the nonce of generation 0
 * @param version the least that the replica must have applied before it answers
 */
public record ReplicaTarget(RepositoryId id, long origin, String replicaPath, Version version, String defaultBranch) {
    public ReplicaTarget at(Version other) {
        return new ReplicaTarget(id, origin, replicaPath, other, defaultBranch);
    }
}

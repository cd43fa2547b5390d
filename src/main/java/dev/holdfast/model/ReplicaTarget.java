package dev.holdfast.model;

/**
 * The replica that a storage call is about, with what the catalog said of its repository just before the call.
 *
 * @param origin the nonce of the repository's first {@link Version}, that of generation 0
 * @param version the version that the replica must have reached before it answers
 */
public record ReplicaTarget(RepositoryId id, long origin, String replicaPath, Version version, String defaultBranch) {
    public ReplicaTarget at(Version other) {
        return new ReplicaTarget(id, origin, replicaPath, other, defaultBranch);
    }
}

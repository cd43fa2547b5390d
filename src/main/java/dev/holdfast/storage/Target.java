package dev.holdfast.storage;

/**
 * Which replica a storage call is about, and what the catalog said of its repository just before.
 *
 * @param origin the nonce of generation 0
 * @param version the least that the replica must have applied before it answers
 */
public record Target(RepositoryId id, long origin, String replicaPath, Version version, String defaultBranch) {
    public Target at(Version other) {
        return new Target(id, origin, replicaPath, other, defaultBranch);
    }
}

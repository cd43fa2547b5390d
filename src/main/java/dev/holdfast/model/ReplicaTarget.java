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

    /**
     * A random number that the members of a fork network have in common. A repository that joins a network gets the origin which gives
     * that network's key. Every replica's stamp has the ID and the origin, so the disks show who is related even if the database is lost.
     */
    public long networkKey() {
        return networkKey(id, origin);
    }

    public static long networkKey(RepositoryId id, long origin) {
        return origin ^ id.value();
    }

    /** This target with the origin that gives it the key. Only for a repository that begins above generation 0, and is not yet stored. */
    public ReplicaTarget inNetwork(long key) {
        return new ReplicaTarget(id, key ^ id.value(), replicaPath, version, defaultBranch);
    }
}

package dev.holdfast.model;

/**
 * The replica that a storage call is about, with what the catalog said of its repository just before the call.
 *
 * @param origin a random number that tells apart two repositories which were given one ID. It is also the nonce of generation 0
 * @param version the version that the replica must have reached before it answers
 */
public record ReplicaTarget(RepositoryId id, long origin, String replicaPath, Version version, String defaultBranch) {
    /** The bits of an origin that stay random within a fork network, so that two members who were given one ID can be told apart. */
    private static final int OWN_BITS = 16;

    public ReplicaTarget at(Version other) {
        return new ReplicaTarget(id, origin, replicaPath, other, defaultBranch);
    }

    /**
     * A random number that the members of a fork network have in common. It is the upper 48 bits of their origins. Every replica's
     * stamp has the origin, so the disks show who is related even if the database is lost. A fork that was made before the
     * schema's version 35 has another number in its origin, and has its network's key in the file {@code holdfast-network}.
     */
    public long networkKey() {
        return networkKey(origin);
    }

    public static long networkKey(long origin) {
        return origin >> OWN_BITS;
    }

    /** This target with the origin that gives it the key. Only for a repository that begins above generation 0, and is not yet stored. */
    public ReplicaTarget inNetwork(long key) {
        return new ReplicaTarget(
                id, key << OWN_BITS | (origin & ((1 << OWN_BITS) - 1)), replicaPath, version, defaultBranch);
    }
}

package dev.holdfast.disk.pack;

/** Where an incoming pack comes from, which decides the limits and checks that it must pass. */
public enum PackOrigin {
    /** A push. The pack's size is limited, and each object must be well-formed and safe to check out. */
    CLIENT,
    /** A restore. A backup may hold whatever a replica holds, and its pack may be as large as a whole repository. */
    BACKUP,
    /** Another replica. What one replica holds, the others must accept, however it got there. */
    REPLICA
}

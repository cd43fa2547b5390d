package dev.holdfast.disk.pack;

/** Where an incoming pack comes from, which decides the limits and checks that it must pass. */
public enum PackOrigin {
    /** A push. The pack's size is limited, and each object must be well-formed and safe to check out. */
    CLIENT,
    /** A restore. Each object need only be parseable, and the pack may be as large as a whole repository. */
    BACKUP,
    /** Another replica. What one replica holds, the others must accept, however it got there. */
    REPLICA
}

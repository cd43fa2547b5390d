package dev.holdfast.platform.errors;

/** What a {@link Problem} is the fault of. This decides whether it is worth asking another node. */
public enum Blame {
    /** The request is wrong, or meets a bug. Every node would answer the same. */
    REQUEST,
    /** One repository's replica is busy, behind or damaged. Another replica may do better. */
    REPLICA,
    /** A whole node or its disk has failed. Another node may do better, and the failure counts against this one's circuit breaker. */
    NODE
}

package dev.holdfast.platform.errors;

/** What the work that failed with a {@link Problem} has changed. This decides whether it is safe to hand a write to another node. */
public enum Effect {
    /** The work was refused, or failed before it could change anything. */
    NOTHING,
    /** The work may or may not have happened. A problem says this unless whoever raised it knows better. */
    UNKNOWN
}

package dev.holdfast.model;

/** The actors that are not tokens. An actor is the name under which the ref log and the event feed record a change. */
public final class Actors {
    /** Holdfast itself, as when a repository expires. */
    public static final String HOLDFAST = "holdfast";

    /** The background work that writes or removes a keep-around ref when no request is waiting for it. */
    public static final String KEEP_AROUND = "keep-around";

    /** For an event of an older version, which recorded no actor. */
    public static final String UNKNOWN = "unknown";

    private Actors() {}
}

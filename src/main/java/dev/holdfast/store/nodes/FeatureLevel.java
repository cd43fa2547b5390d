package dev.holdfast.store.nodes;

/** The steps by which Holdfast has learnt to store things that the version before must not ignore. Only append to this list. */
public enum FeatureLevel {
    /** Rules, the push check, and the limits of tokens. */
    POLICY,
    /** Forks, imports, quotas, and undoing a delete. */
    LIFECYCLE;

    static FeatureLevel ofThisVersion() {
        return values()[values().length - 1];
    }

    /** The number in the {@code nodes} table, where 0 is a version from before the first level. */
    @SuppressWarnings("EnumOrdinal")
    int number() {
        return ordinal() + 1;
    }
}

package dev.holdfast.feature.git.protocol;

import java.io.IOException;

/** A fetch that is well-formed and cannot be answered. Git shows the message to its user. */
public final class RefusedFetch extends IOException {
    private static final long serialVersionUID = 1;

    public RefusedFetch(String why) {
        super(why);
    }
}

package dev.holdfast.feature.git.protocol;

import java.io.IOException;

/** The refusal of a fetch that is well-formed but cannot be answered. Git shows the message to its user. */
public final class RefusedFetch extends IOException {

    public RefusedFetch(String why) {
        super(why);
    }
}

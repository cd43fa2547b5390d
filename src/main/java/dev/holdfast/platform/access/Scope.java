package dev.holdfast.platform.access;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;

/** What a token may do. Each scope includes those before it. */
public enum Scope {
    READ,
    /** May change refs with Git, and make commits, merges and tags. May neither make nor release a pin. */
    PUSH,
    WRITE,
    ADMIN;

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}

package dev.holdfast.model;

import com.fasterxml.jackson.annotation.JsonValue;

/** A repository's permanent ID. It is never reused. */
public record RepositoryId(@JsonValue long value) {
    @Override
    public String toString() {
        return Long.toString(value);
    }
}

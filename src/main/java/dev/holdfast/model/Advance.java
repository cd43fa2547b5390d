package dev.holdfast.model;

import java.util.List;

/** The committed changes of refs that lead a replica from the version {@code from} to the next version. */
public record Advance(Version from, List<RefChange> changes) {}

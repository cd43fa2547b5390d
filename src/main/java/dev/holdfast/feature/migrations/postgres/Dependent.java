package dev.holdfast.feature.migrations.postgres;

/**
 * An object in the target database that depends on a column which a migration would change.
 *
 * @param name qualified with the object's table if it has one, and with its schema unless that is on the search path
 */
public record Dependent(String name, String kind) {}

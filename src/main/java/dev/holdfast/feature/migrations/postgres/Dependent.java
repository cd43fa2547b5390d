package dev.holdfast.feature.migrations.postgres;

/**
 * An object of the database that depends on a column which a migration would change.
 *
 * @param name after its table if it belongs to one, and after its schema unless that is on the search path
 */
public record Dependent(String name, String kind) {}

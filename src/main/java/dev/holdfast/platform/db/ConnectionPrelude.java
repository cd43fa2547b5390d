package dev.holdfast.platform.db;

/** What every new connection of the pools runs before it is used. */
@FunctionalInterface
public interface ConnectionPrelude {
    /** SQL statements, each ended by a semicolon. They are built anew for each connection, and leave no transaction open. */
    String statements();
}

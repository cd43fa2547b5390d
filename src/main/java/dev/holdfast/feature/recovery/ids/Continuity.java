package dev.holdfast.feature.recovery.ids;

/** Whether the database still knows every ID that it has given, as far as one node can tell. */
sealed interface Continuity {
    /** It does, and its seal is intact. */
    record Unbroken() implements Continuity {}

    /** It does, and only needs a new seal. */
    record Resumed() implements Continuity {}

    /** It may not, for a reason that is logged. */
    record Doubtful(String reason) implements Continuity {}

    /**
     * Judges the database by its seal, and by its marks against those that the node has seen.
     *
     * @param witness whether the node would have seen any use of the database since those marks
     */
    static Continuity of(Seal seal, IdMarks database, IdMarks seen, boolean witness) {
        if (seen.exceed(database)) {
            return new Doubtful("this node has seen a later state of the database");
        }
        if (database.epoch() == 0) {
            return new Resumed();
        }
        return switch (seal) {
            case INTACT -> new Unbroken();
            case RESTARTED ->
                witness ? new Resumed() : new Doubtful("it was restarted, and may have been used without this node");
            case BROKEN -> new Doubtful("it has crashed, failed over or been restored");
        };
    }
}

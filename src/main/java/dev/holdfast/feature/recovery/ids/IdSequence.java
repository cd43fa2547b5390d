package dev.holdfast.feature.recovery.ids;

import java.util.List;

/**
 * A sequence whose numbers reach users. Whatever draws from one must first call {@code await_id_check()} in SQL, as
 * {@code next_id()} and the triggers named {@code checked_ids} do.
 *
 * @param perSecond far more numbers than an installation can draw in a second, second after second
 */
record IdSequence(String name, int perSecond) {
    static final List<IdSequence> ALL = List.of(
            new IdSequence("repository_ids", 1_000),
            new IdSequence("repository_revisions", 100_000),
            new IdSequence("event_ids", 100_000),
            new IdSequence("jobs_id_seq", 100_000),
            new IdSequence("notes_id_seq", 100_000),
            new IdSequence("tokens_id_seq", 10_000),
            new IdSequence("migrations_id_seq", 1_000),
            new IdSequence("migration_batches_id_seq", 10_000));
}

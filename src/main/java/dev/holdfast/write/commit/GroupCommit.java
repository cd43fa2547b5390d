package dev.holdfast.write.commit;

import dev.holdfast.model.Sha;
import dev.holdfast.model.Version;
import dev.holdfast.platform.async.Batcher;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.events.EventType;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.write.prepare.PreparedBatch;
import dev.holdfast.write.request.Write;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * The Commit of the commonest batch, a few new pins that every replica has prepared, as one statement that the batches of
 * many repositories share. It writes what {@link CommitStep} would, and waits for no repository's lock. A batch whose
 * repository is locked or not as expected is left out, and so is committed alone.
 */
@Singleton
class GroupCommit {
    /** Few enough for one event, and not to hold up the others. */
    private static final int MAX_PINS = 256;

    private static final String STATEMENT = """
            WITH member AS (SELECT id, nonce, fence, releases, next_nonce
                            FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[])
                                       AS member (id, nonce, fence, releases, next_nonce)),
                 held AS (SELECT id, sha, owner, source, expires_at, place
                          FROM unnest($6::bigint[], $7::text[], $8::text[], $9::text[], $10::text[])
                                     WITH ORDINALITY AS held (id, sha, owner, source, expires_at, place)),
                 pinned AS (SELECT id FROM held, LATERAL (SELECT FROM pins WHERE repository_id = held.id AND sha = held.sha LIMIT 1) pin),
                 locked AS (SELECT member.id, next_nonce FROM member,
                              LATERAL (SELECT FROM repositories
                                       WHERE id = member.id AND nonce = member.nonce AND fence = member.fence
                                         AND releases = member.releases AND keep_around_mode IS DISTINCT FROM 'paused'
                                       FOR NO KEY UPDATE SKIP LOCKED) repository
                            WHERE member.id NOT IN (SELECT id FROM pinned) AND (SELECT keep_around_mode FROM settings) <> 'paused'),
                 advanced AS (UPDATE repositories
                              SET generation = generation + 1, nonce = (SELECT next_nonce FROM locked WHERE locked.id = repositories.id),
                                  housekeep_at = least(housekeep_at, now() + interval '1 day')
                              WHERE id = ANY(ARRAY(SELECT id FROM locked)) RETURNING id, generation, nonce),
                 issued AS (INSERT INTO generations (repository_id, generation, nonce) SELECT id, generation, nonce FROM advanced),
                 prepared AS (UPDATE replicas SET generation = (SELECT generation FROM advanced WHERE id = repository_id)
                              WHERE repository_id = ANY(ARRAY(SELECT id FROM advanced))),
                 owned AS (INSERT INTO pin_owners (repository_id, sha, owner, source, expires_at, promised)
                           SELECT DISTINCT ON (id, sha, owner) id, sha, owner, source, expires_at::timestamptz, false
                           FROM held JOIN advanced USING (id) ORDER BY id, sha, owner, place DESC),
                 pin AS (SELECT id, generation, sha, min(place) AS step FROM held JOIN advanced USING (id) GROUP BY id, generation, sha),
                 kept AS (INSERT INTO pins (repository_id, sha, state) SELECT id, sha, 'kept' FROM pin),
                 logged AS (INSERT INTO ref_log (repository_id, generation, step, name, new_sha, actor)
                            SELECT id, generation, step, 'refs/keep-around/' || sha, sha, $11 FROM pin)
            INSERT INTO events (type, repository_id, details)
            SELECT $12, id, jsonb_build_object('generation', generation, 'shas', jsonb_agg(sha ORDER BY step))
            FROM pin GROUP BY id, generation
            RETURNING repository_id""";

    private final RateLimitedLog quiet = new RateLimitedLog(GroupCommit.class);
    private final Batcher<Boolean, Member, Boolean> groups = new Batcher<>(
            (key, members) -> commit(members), member -> member.intents().size());
    private final Database database;

    GroupCommit(Database database) {
        this.database = database;
    }

    /** One repository's batch. Its nonce stands for the generation that it was issued with. */
    record Member(Repository expected, Version next, List<PinIntent> intents) {}

    private record Holding(Long id, Sha sha, Ownership ownership) {}

    static boolean suits(PreparedBatch prepared, List<Write> writes) {
        return writes.stream().allMatch(write -> write.unstored() != null)
                && writes.stream().mapToInt(Write::size).sum() <= MAX_PINS
                && prepared.everywhere();
    }

    /**
     * Tells whether the batch is known to be committed, and never fails. If the answer was lost, the Commit that follows
     * finds the generation raised, or raises it first.
     */
    Uni<Boolean> run(Member member) {
        return groups.submit(true, member)
                .onFailure()
                .invoke(failure -> quiet.warn(
                        "group", () -> "A group commit failed, so its batches commit alone: " + failure.getMessage()))
                .onFailure()
                .recoverWithItem(false);
    }

    private Uni<List<Uni<Boolean>>> commit(List<Member> members) {
        List<Holding> held = new ArrayList<>();
        for (Member member : members) {
            for (PinIntent intent : member.intents()) {
                intent.shas()
                        .forEach(sha ->
                                held.add(new Holding(member.expected().id().value(), sha, intent.ownership())));
            }
        }
        return database.brief()
                .list(
                        STATEMENT,
                        row -> row.getLong(0),
                        numbers(members, member -> member.expected().id().value()),
                        numbers(members, member -> member.expected().version().nonce()),
                        numbers(members, member -> member.expected().fence()),
                        numbers(members, member -> member.expected().releases()),
                        numbers(members, member -> member.next().nonce()),
                        numbers(held, Holding::id),
                        Sql.texts(held, Holding::sha),
                        Sql.texts(held, holding -> holding.ownership().owner()),
                        Sql.texts(held, holding -> holding.ownership().source()),
                        Sql.texts(held, holding -> holding.ownership().expiresAt()),
                        Write.PINS,
                        EventType.PINS_KEPT.label())
                .map(committed -> members.stream()
                        .map(member -> Uni.createFrom()
                                .item(committed.contains(member.expected().id().value())))
                        .toList());
    }

    private static <T> Long[] numbers(List<T> items, Function<T, Long> column) {
        return items.stream().map(column).toArray(Long[]::new);
    }
}

package dev.holdfast.store.jobs;

import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** The job queue as a runner uses it. A claim lapses unless it is renewed, and only its holder can record how the run ended. */
@Singleton
class JobClaims {
    static final Duration TERM = Duration.ofSeconds(20);

    private final Database database;
    private final RetryPolicy retryPolicy;
    private final String node;

    JobClaims(Database database, RetryPolicy retryPolicy, Settings settings) {
        this.database = database;
        this.retryPolicy = retryPolicy;
        this.node = settings.node().name();
    }

    record Claim(Job job) {
        UUID token() {
            return job.currentRun().claim();
        }
    }

    /** Claims jobs that are due or whose claim has lapsed. {@code slots} says how many of each kind may be claimed. */
    Uni<List<Claim>> take(Map<String, Integer> slots) {
        return database.list(
                """
                WITH candidates AS (
                  SELECT due.id, free.slots, row_number() OVER (PARTITION BY free.kind ORDER BY due.run_at) AS place
                  FROM unnest($1::text[], $2::int[]) AS free (kind, slots), unnest(ARRAY['', $3::text]) AS runner (name),
                       LATERAL (SELECT id, run_at FROM jobs
                                WHERE kind = free.kind AND coalesce(node, '') = runner.name
                                  AND state IN ('pending', 'running') AND run_at <= now()
                                ORDER BY run_at LIMIT free.slots FOR UPDATE SKIP LOCKED) due)
                UPDATE jobs SET state = 'running', run_at = now() + $4::float8 * interval '1 second',
                                again_at = NULL, hurry_at = NULL, woken_for = NULL, claim = gen_random_uuid(), claimed_by = $3
                WHERE id = ANY(ARRAY(SELECT id FROM candidates WHERE place <= slots))
                """ + Job.RETURNING,
                row -> new Claim(Job.from(row)),
                slots.keySet().toArray(String[]::new),
                slots.values().toArray(Integer[]::new),
                node,
                Sql.seconds(TERM));
    }

    Uni<Void> renew(Collection<Claim> claims) {
        return database.execute(
                """
                UPDATE jobs SET run_at = now() + $3::float8 * interval '1 second'
                WHERE id IN (SELECT id FROM jobs WHERE id = ANY($1) AND claim = ANY($2) FOR UPDATE SKIP LOCKED)""",
                claims.stream().map(claim -> claim.job().id()).toArray(Long[]::new),
                claims.stream().map(Claim::token).toArray(UUID[]::new),
                Sql.seconds(TERM));
    }

    /** Frees this node's claims. The node does that when it stops, and again when it starts, in case it had crashed. */
    Uni<Void> giveBack() {
        return database.execute(
                "UPDATE jobs SET state = 'pending', run_at = now(), claim = NULL WHERE state = 'running' AND claimed_by = $1",
                node);
    }

    /** A job that is to run again no longer waits because of a failure, so it loses its reason. */
    Uni<Void> succeed(Claim claim) {
        return database.execute("""
                UPDATE jobs SET state = CASE WHEN again_at IS NULL THEN 'done' ELSE 'pending' END,
                                attempts = CASE WHEN again_at IS NULL THEN attempts ELSE 0 END,
                                reason = CASE WHEN again_at IS NULL THEN reason END,
                                run_at = coalesce(again_at, now()), again_at = NULL, claim = NULL
                WHERE id = $1 AND claim = $2""", claim.job().id(), claim.token());
    }

    /** Records a failed run. A job that was enqueued or woken during the run is due as requested, and does not back off or die. */
    Uni<Void> fail(Claim claim, RetryDecision decision) {
        return database.transaction(transaction -> transaction
                .first(
                        """
                        UPDATE jobs SET (state, attempts, run_at) = (
                                          SELECT CASE WHEN wanted_at IS NULL THEN $3::text ELSE 'pending' END,
                                                 CASE WHEN wanted_at IS NOT NULL AND $3 = 'dead' THEN 0 ELSE $4::int END,
                                                 least(wanted_at, now() + $7::float8 * interval '1 second')
                                          FROM least(hurry_at, CASE WHEN $8::boolean AND $5::text = ANY(woken_for) THEN now() END) AS wanted_at),
                                        reason = $5, last_error = $6, again_at = NULL, claim = NULL
                        WHERE id = $1 AND claim = $2
                        """ + Job.RETURNING,
                        Job::from,
                        claim.job().id(),
                        claim.token(),
                        decision.state().label(),
                        decision.attempts(),
                        decision.cause().label(),
                        decision.error(),
                        Sql.seconds(decision.delay()),
                        retryPolicy.wakeable(decision))
                .chain(job -> whenPresent(job, ours -> retryPolicy.announceIfDead(transaction, ours))));
    }
}

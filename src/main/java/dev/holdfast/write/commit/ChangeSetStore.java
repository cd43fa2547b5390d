package dev.holdfast.write.commit;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.store.events.EventsTable.NewEvent;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.PinRecords;
import dev.holdfast.store.pins.PinsTable;
import dev.holdfast.store.receipts.ReceiptsTable;
import dev.holdfast.store.refs.RefLog;
import dev.holdfast.store.refs.RefsTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The one class that stores {@link ChangeSet}s: those of pins, of pushes and of accepted copies alike.
 *
 * <p>One statement raises the generation and writes all that belongs to the new one. It spans several tables, so it stands here
 * and not in the class of any of them. It takes the change sets of many repositories, so that small ones can share a transaction.
 */
@Singleton
public class ChangeSetStore {
    /** A larger change set is stored in several statements, one after the other, so that each ends within its deadline. */
    private static final int ROWS_PER_STATEMENT = 10_000;

    /**
     * A change set is left out if its repository is locked by another transaction, or has changed since the decision. The nonce
     * stands for the generation that it was issued with. The lookups are {@code LATERAL} so that a cached plan always goes by index.
     *
     * <p>The parameters are the columns of five lists: {@code $1} to {@code $7} the change sets, {@code $8} to {@code $12} the owners
     * of new pins, {@code $13} and {@code $14} the prepared replicas, {@code $15} to {@code $19} the ref log, and {@code $20} to {@code
     * $22} the events.
     *
     * <p>{@code $23} says whether the change sets were decided under their repositories' locks. One that was not is also left out if
     * keep-around is paused, or if one of its new pins exists by now. And it changes no replica's state, which it has not read.
     *
     * <p>{@code $24} lists the repositories in which a ref other than a pin's changes.
     */
    private static final String RAISE_GENERATIONS = """
            WITH change_set AS (SELECT id, nonce, fence, releases, next_generation, next_nonce, first_branch
                                FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[], $7::text[])
                                     AS given (id, nonce, fence, releases, next_generation, next_nonce, first_branch)),
                 new_owner AS (SELECT id, sha, owner, source, expires_at, place
                               FROM unnest($8::bigint[], $9::text[], $10::text[], $11::text[], $12::text[])
                                    WITH ORDINALITY AS given (id, sha, owner, source, expires_at, place)),
                 pinned_meanwhile AS (SELECT id FROM new_owner,
                                        LATERAL (SELECT FROM pins WHERE repository_id = new_owner.id AND sha = new_owner.sha LIMIT 1) pin),
                 locked AS (SELECT change_set.id, next_generation, next_nonce, first_branch FROM change_set,
                              LATERAL (SELECT FROM repositories
                                       WHERE id = change_set.id AND nonce = change_set.nonce AND fence = change_set.fence
                                         AND releases = change_set.releases
                                         AND ($23 OR keep_around_mode IS DISTINCT FROM 'paused')
                                       FOR NO KEY UPDATE SKIP LOCKED) repository
                            WHERE change_set.id NOT IN (SELECT id FROM pinned_meanwhile)
                              AND ($23 OR (SELECT keep_around_mode FROM settings) <> 'paused')),
                 raised AS (UPDATE repositories
                            SET (generation, nonce, default_branch, default_branch_chosen, revision) = (
                                  SELECT next_generation, next_nonce, coalesce(first_branch, default_branch),
                                         default_branch_chosen OR first_branch IS NOT NULL,
                                         CASE WHEN first_branch IS NULL THEN revision ELSE next_id('repository_revisions') END
                                  FROM locked WHERE locked.id = repositories.id),
                                pushed_at = CASE WHEN id = ANY($24::bigint[]) THEN statement_timestamp() ELSE pushed_at END,
                                housekeep_at = least(housekeep_at, now() + interval '1 day')
                            WHERE id = ANY(ARRAY(SELECT id FROM locked)) RETURNING id, generation, nonce),
                 issued AS (INSERT INTO generations (repository_id, generation, nonce) SELECT id, generation, nonce FROM raised),
                 prepared AS (UPDATE replicas
                              SET generation = (SELECT generation FROM raised WHERE id = repository_id),
                                  voting = voting OR (assigned AND $23),
                                  state = CASE WHEN state = 'missing' AND $23 THEN 'sound' ELSE state END
                              WHERE repository_id = ANY(ARRAY(SELECT id FROM raised))
                                AND (repository_id, node) IN (SELECT id, node FROM unnest($13::bigint[], $14::text[]) AS given (id, node))),
                 owned AS (INSERT INTO pin_owners (repository_id, sha, owner, source, expires_at, promised)
                           SELECT DISTINCT ON (id, sha, owner) id, sha, owner, source, expires_at::timestamptz, false
                           FROM new_owner JOIN raised USING (id) ORDER BY id, sha, owner, place DESC),
                 created AS (INSERT INTO pins (repository_id, sha, state)
                             SELECT DISTINCT id, sha, 'kept' FROM new_owner JOIN raised USING (id)),
                 logged AS (INSERT INTO ref_log (repository_id, generation, step, name, old_sha, new_sha, actor, at)
                            SELECT id, generation, step, name, old_sha, new_sha, actor, statement_timestamp()
                            FROM unnest($15::bigint[], $16::text[], $17::text[], $18::text[], $19::text[])
                                 WITH ORDINALITY AS given (id, name, old_sha, new_sha, actor, step) JOIN raised USING (id)),
                 announced AS (INSERT INTO events (type, repository_id, details)
                               SELECT type, id, details::jsonb
                               FROM unnest($20::bigint[], $21::text[], $22::text[])
                                    WITH ORDINALITY AS given (id, type, details, place) JOIN raised USING (id) ORDER BY place)
            SELECT id FROM raised""";

    private final RefsTable refs;
    private final PinsTable pins;
    private final PinRecords pinRecords;
    private final ReceiptsTable receipts;
    private final DefaultBranchEvents defaultBranchEvents;

    ChangeSetStore(
            RefsTable refs,
            PinsTable pins,
            PinRecords pinRecords,
            ReceiptsTable receipts,
            DefaultBranchEvents defaultBranchEvents) {
        this.defaultBranchEvents = defaultBranchEvents;
        this.receipts = receipts;
        this.refs = refs;
        this.pins = pins;
        this.pinRecords = pinRecords;
    }

    /**
     * Stores any change set. The transaction must hold the repository's row lock, and have held it when the changes were decided.
     * The order of the statements matters, since one change set may release a pin, create it again and then import it.
     */
    public Uni<Void> store(Sql transaction, ChangeSet changes) {
        RepositoryId id = changes.id();
        ChangeSet.PinChanges pinned = changes.pins();
        List<Uni<?>> statements =
                new ArrayList<>(inChunks(pinned.released(), some -> pins.forget(transaction, id, some)));
        if (changes.raisesGeneration()) {
            statements.add(raiseGenerations(transaction, List.of(changes), true)
                    .call(raised ->
                            failIf(raised.isEmpty(), () -> new IllegalStateException(id + " changed under its lock"))));
        }
        List<RefChange> ofRefs = changes.changesBesidesPins();
        statements.addAll(inChunks(ofRefs, some -> refs.set(transaction, id, RefChange.finalValues(some))));
        statements.addAll(inChunks(pinned.owned(), some -> pins.storePromisedIntents(transaction, id, some)));
        statements.addAll(inChunks(pinned.kept(), some -> pins.markKept(transaction, id, some)));
        statements.addAll(inChunks(pinned.missing(), some -> pins.markMissing(transaction, id, some)));
        statements.addAll(inChunks(pinned.lost(), some -> pinRecords.markLost(transaction, id, some)));
        if (Stream.of(pinned.released(), pinned.owned(), pinned.kept(), pinned.missing())
                .anyMatch(some -> !some.isEmpty())) {
            statements.add(pins.withdrawIdleJob(transaction, id));
        }
        if (!changes.receipts().isEmpty()) {
            statements.add(storeReceipts(transaction, changes));
        }
        Uni<Void> stored = changes.log().size() > ROWS_PER_STATEMENT
                ? Loops.each(statements, statement -> statement)
                : Loops.pipelined(statements);
        return stored.chain(() -> whenPresent(
                Optional.ofNullable(changes.firstDefaultBranch()),
                branch ->
                        defaultBranchEvents.record(transaction, changes.before(), branch, changes.creatorOf(branch))));
    }

    /** The repository's lock does not stop a write to another repository from taking a key. The batch is then decided anew. */
    private Uni<?> storeReceipts(Sql transaction, ChangeSet changes) {
        return receipts.store(transaction, changes.receipts(), changes.after().generation())
                .call(stored -> failIf(
                        !stored,
                        () -> Cause.CONTENDED
                                .because(
                                        "Another write took an Idempotency-Key meanwhile. Nothing was changed; try again.")
                                .nothingChanged()));
    }

    /**
     * Stores change sets that do nothing but create pins. It needs no lock, and waits for none.
     *
     * @return the repositories whose change sets were stored
     */
    Uni<List<RepositoryId>> storeIfUnchanged(Sql sql, List<ChangeSet> sets) {
        return raiseGenerations(sql, sets, false);
    }

    private static Uni<List<RepositoryId>> raiseGenerations(Sql sql, List<ChangeSet> sets, boolean underLock) {
        List<Part<NewOwner>> owners = parts(sets, ChangeSetStore::newOwners);
        List<Part<String>> nodes = parts(sets, ChangeSet::preparedNodes);
        List<Part<RefLog.Entry>> log = parts(sets, ChangeSet::log);
        List<Part<NewEvent>> events =
                parts(sets, set -> RefLogEvents.of(set.after().generation(), set.log()));
        List<ChangeSet> pushed =
                sets.stream().filter(set -> !set.changesBesidesPins().isEmpty()).toList();
        return sql.list(
                RAISE_GENERATIONS,
                row -> new RepositoryId(row.getLong(0)),
                numbers(sets, set -> set.id().value()),
                numbers(sets, set -> set.before().version().nonce()),
                numbers(sets, set -> set.before().fence()),
                numbers(sets, set -> set.before().releases()),
                numbers(sets, set -> set.after().generation()),
                numbers(sets, set -> set.after().nonce()),
                Sql.texts(sets, ChangeSet::firstDefaultBranch),
                numbers(owners, Part::id),
                Sql.texts(owners, owner -> owner.value().sha()),
                Sql.texts(owners, owner -> owner.value().ownership().owner()),
                Sql.texts(owners, owner -> owner.value().ownership().source()),
                Sql.texts(owners, owner -> owner.value().ownership().expiresAt()),
                numbers(nodes, Part::id),
                Sql.texts(nodes, Part::value),
                numbers(log, Part::id),
                Sql.texts(log, entry -> entry.value().change().name()),
                Sql.texts(log, entry -> entry.value().change().oldSha()),
                Sql.texts(log, entry -> entry.value().change().newSha()),
                Sql.texts(log, entry -> entry.value().actor()),
                numbers(events, Part::id),
                Sql.texts(events, event -> event.value().type().label()),
                Sql.texts(events, event -> event.value().details().encode()),
                underLock,
                numbers(pushed, set -> set.id().value()));
    }

    /** One item of a change set, with its repository's ID as the statement takes it. */
    private record Part<T>(Long id, T value) {}

    private record NewOwner(Sha sha, Ownership ownership) {}

    private static <T> List<Part<T>> parts(List<ChangeSet> sets, Function<ChangeSet, List<T>> items) {
        return sets.stream()
                .flatMap(set -> items.apply(set).stream()
                        .map(item -> new Part<>(set.id().value(), item)))
                .toList();
    }

    private static List<NewOwner> newOwners(ChangeSet set) {
        return set.pins().created().stream()
                .flatMap(intent -> intent.shas().stream().map(sha -> new NewOwner(sha, intent.ownership())))
                .toList();
    }

    private static <T> Long[] numbers(List<T> items, Function<T, Long> column) {
        return items.stream().map(column).toArray(Long[]::new);
    }

    private static <T> List<Uni<?>> inChunks(List<T> items, Function<List<T>, Uni<?>> statement) {
        return Loops.chunks(items, ROWS_PER_STATEMENT).stream()
                .<Uni<?>>map(statement)
                .toList();
    }
}

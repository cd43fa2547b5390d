package dev.holdfast.feature.rewind;

import static dev.holdfast.platform.async.Unis.failIf;

import dev.holdfast.feature.rewind.RewindRequest.Selection;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryClaim;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.refs.MovedRefs;
import dev.holdfast.store.refs.MovedRefs.MovedRef;
import dev.holdfast.store.refs.RefLookup;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.write.prepare.ObjectHolder;
import dev.holdfast.write.prepare.ObjectSurveyor;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

/** Gathers what a {@link RewindDecision} is decided on: the ref log, the refs, and which of the old values the replicas still have. */
@Singleton
class RewindPlanner {
    private static final int MAX_REFS = 10_000;

    /** A ref without its name: as a row, in the plan and the write, and as JSON in the receipt and the answer. */
    private static final int BYTES_PER_REF = 1500;

    private static final int COPIES_OF_NAME = 8;

    private final Database database;
    private final Catalog catalog;
    private final MovedRefs movedRefs;
    private final RefLookup lookup;
    private final RefsTable refs;
    private final ObjectHolder holder;
    private final ObjectSurveyor surveyor;

    RewindPlanner(
            Database database,
            Catalog catalog,
            MovedRefs movedRefs,
            RefLookup lookup,
            RefsTable refs,
            ObjectHolder holder,
            ObjectSurveyor surveyor) {
        this.database = database;
        this.catalog = catalog;
        this.movedRefs = movedRefs;
        this.lookup = lookup;
        this.refs = refs;
        this.holder = holder;
        this.surveyor = surveyor;
    }

    /** Plans a rewind, and has it carried out. The old values are held against pruning from before they are looked for until the end. */
    Uni<RewindResult> withPlan(
            RepositoryId id, Selection selection, MemoryClaim memory, Function<RewindResult, Uni<?>> carryOut) {
        return movedRefs(id, selection).chain(moved -> {
            List<RefChange> undos = moved.stream().map(MovedRef::undo).toList();
            undos.forEach(undo -> memory.take(
                    BYTES_PER_REF + (long) COPIES_OF_NAME * undo.name().value().length()));
            List<Sha> values = moved.stream()
                    .filter(ref -> ref.overwrites() == null)
                    .map(ref -> ref.undo().newSha())
                    .filter(Objects::nonNull)
                    .distinct()
                    .toList();
            return holder.holding(
                    id,
                    values,
                    () -> catalog.placement(id)
                            .chain(placement -> surveyor.look(placement, values))
                            .chain(objects -> refs.relevantTo(database, id, undos)
                                    .map(nearby -> RewindDecision.of(moved, nearby, objects)))
                            .call(carryOut));
        });
    }

    private Uni<List<MovedRef>> movedRefs(RepositoryId id, Selection selection) {
        return database.now()
                .call(now -> failIf(
                        selection.to().isAfter(now),
                        () -> Input.invalid("to", "must not lie in the future. By the database's clock it is " + now)))
                .chain(() -> movedRefs.since(
                        database, id, selection.to(), selection.prefix(), selection.actor(), MAX_REFS + 1))
                .call(() -> lookup.requireRecorded(id, "to", selection.to()))
                .call(moved -> failIf(moved.size() > MAX_REFS, RewindPlanner::tooMany));
    }

    private static Problem tooMany() {
        return ErrorCode.TOO_LARGE.because("Over " + MAX_REFS
                + " refs have changed since then. Rewind them in parts, with `prefix` or a later `to`.");
    }
}

package dev.holdfast.write.policy;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.model.ChangeKind;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.platform.async.Batcher;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.write.policy.AncestryHandler.Ancestry;
import dev.holdfast.write.policy.AncestryHandler.CheckAncestry;
import dev.holdfast.write.policy.AncestryHandler.Move;
import dev.holdfast.write.prepare.ObjectSurveyor;
import dev.holdfast.write.request.Submission;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.eclipse.jgit.lib.Constants;

/**
 * Finds the {@link ChangeKind} of changes. A ref that moves is {@code FORCE} unless a replica has found its old commit among the ancestors
 * of its new one. So any move of a tag is forced, as in Git, and so is a move from or to anything that is not a commit of the repository.
 * If the replicas cannot tell, the classification fails.
 */
@Singleton
class ChangeClassifier {
    /** Writes to one repository that are judged at the same time share a transfer. Each gets the fast-forwards of all. */
    private final Batcher<RepositoryId, List<Move>, Set<Move>> checks = new Batcher<>(this::checkTogether, List::size);

    private final Catalog catalog;
    private final ReadRouter reads;
    private final ObjectSurveyor surveyor;
    private final ClusterStorage storages;

    ChangeClassifier(Catalog catalog, ReadRouter reads, ObjectSurveyor surveyor, ClusterStorage storages) {
        this.catalog = catalog;
        this.reads = reads;
        this.surveyor = surveyor;
        this.storages = storages;
    }

    /** Gives a kind for every change. One that {@linkplain RefChange#changesNothing changes nothing} is never {@code FORCE}. */
    Uni<Map<RefName, ChangeKind>> classify(Submission submission, List<RefChange> changes) {
        List<Move> moves = changes.stream()
                .flatMap(change -> possibleFastForward(change).stream())
                .toList();
        Uni<Set<Move>> fastForwards = moves.isEmpty() ? just(Set.of()) : checks.submit(submission.repository(), moves);
        return fastForwards.map(found ->
                changes.stream().collect(Collectors.toMap(RefChange::name, change -> kind(change, found))));
    }

    private static ChangeKind kind(RefChange change, Set<Move> fastForwards) {
        if (change.newSha() == null) {
            return ChangeKind.DELETE;
        }
        if (change.oldSha() == null) {
            return ChangeKind.CREATE;
        }
        boolean fastForward =
                possibleFastForward(change).filter(fastForwards::contains).isPresent();
        return fastForward || change.changesNothing() ? ChangeKind.UPDATE : ChangeKind.FORCE;
    }

    private static Optional<Move> possibleFastForward(RefChange change) {
        Sha from = change.oldSha();
        Sha to = change.newSha();
        boolean tag = change.name().value().startsWith(Constants.R_TAGS);
        return from == null || to == null || from.equals(to) || tag
                ? Optional.empty()
                : Optional.of(new Move(from, to));
    }

    /** If the moves are too much for one check, each write is checked alone, so that one costly write does not fail the others. */
    private Uni<Batcher.Answers<Set<Move>>> checkTogether(RepositoryId id, List<List<Move>> writes) {
        return check(id, writes.stream().flatMap(List::stream).distinct().toList())
                .map(found -> Batcher.Answers.same(writes.size(), just(found)))
                .onFailure(failure -> writes.size() > 1 && !Problem.blamesStorage(failure))
                .recoverWithItem(() -> new Batcher.Answers<>(
                        writes.stream().map(moves -> check(id, moves)).toList()));
    }

    private Uni<Set<Move>> check(RepositoryId id, List<Move> moves) {
        Set<Move> fastForwards = new HashSet<>();
        return catalog.placement(id)
                .chain(placement -> reads.result(
                                placement, new CheckAncestry(placement.target(), moves), Ancestry.class)
                        .invoke(first -> fastForwards.addAll(first.fastForwards()))
                        .chain(first -> when(
                                !first.unknown().isEmpty(),
                                () -> askHolders(placement, new HashSet<>(first.unknown()), fastForwards))))
                .replaceWith(fastForwards);
    }

    /** An object that no ref reaches yet need not be on every replica. A move to an object that no replica has is no fast-forward. */
    private Uni<Void> askHolders(Placement placement, Set<Move> open, Set<Move> fastForwards) {
        List<Sha> targets = open.stream().map(Move::to).distinct().toList();
        return surveyor.look(placement, targets)
                .chain(survey -> Loops.each(survey.holdings().entrySet(), holder -> {
                    Set<Move> held = open.stream()
                            .filter(move -> holder.getValue().containsKey(move.to()))
                            .collect(Collectors.toSet());
                    open.removeAll(held);
                    return when(
                            !held.isEmpty(),
                            () -> askHolder(holder.getKey(), placement, held).invoke(fastForwards::addAll));
                }));
    }

    private Uni<List<Move>> askHolder(String node, Placement placement, Set<Move> moves) {
        return storages.run(node, new CheckAncestry(placement.target(), List.copyOf(moves)), Ancestry.class)
                .map(answer -> {
                    if (!answer.unknown().isEmpty()) {
                        throw Cause.UNAVAILABLE.because("An object was pruned while the write was judged. Try again.");
                    }
                    return answer.fastForwards();
                });
    }
}

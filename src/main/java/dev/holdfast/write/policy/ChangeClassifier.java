package dev.holdfast.write.policy;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.failIf;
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
import dev.holdfast.platform.errors.ErrorCode;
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
import org.jspecify.annotations.Nullable;

/**
 * Finds the {@link ChangeKind} of changes. A ref that moves is {@code FORCE} unless a replica has found its old commit among the ancestors
 * of its new one. So any move of a tag is forced, as in Git, and so is a move from or to anything that is not a commit.
 * If the replicas cannot tell, the classification fails.
 */
@Singleton
class ChangeClassifier {
    /** Writes to one repository that are judged at the same time share a transfer. Each gets the findings of all. */
    private final Batcher<RepositoryId, List<Move>, Findings> checks = new Batcher<>(this::checkTogether, List::size);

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

    /** What the replicas have told of some moves. {@code missing} are the new values that no replica has. */
    private record Findings(Set<Move> fastForwards, Set<Sha> missing) {
        Findings() {
            this(new HashSet<>(), new HashSet<>());
        }
    }

    /** Gives a kind for every change, except those to an object that the repository does not have. */
    Uni<Map<RefName, ChangeKind>> classify(Submission submission, List<RefChange> changes) {
        List<Move> moves =
                changes.stream().flatMap(change -> move(change).stream()).toList();
        Uni<Findings> findings = moves.isEmpty() ? just(new Findings()) : checks.submit(submission.repository(), moves);
        return findings.call(found -> requireAbsentFromFork(
                        submission.objects().fork(),
                        moves.stream()
                                .map(Move::to)
                                .filter(found.missing()::contains)
                                .distinct()
                                .toList()))
                .map(found -> changes.stream()
                        .filter(change -> !found.missing().contains(change.newSha()))
                        .collect(Collectors.toMap(RefChange::name, change -> kind(change, found.fastForwards()))));
    }

    /** The copy from a fork that could not be asked was left to Prepare, which comes after the policies. So its objects may yet exist. */
    private Uni<Void> requireAbsentFromFork(@Nullable RepositoryId fork, List<Sha> missing) {
        if (fork == null || missing.isEmpty()) {
            return done();
        }
        return catalog.placement(fork)
                .chain(placement -> surveyor.look(placement, missing))
                .map(survey -> missing.stream().allMatch(sha -> survey.type(sha).isEmpty()))
                .onFailure()
                .recoverWithItem(
                        failure -> Problem.is(ErrorCode.REPOSITORY_NOT_FOUND).test(failure))
                .chain(
                        absent -> failIf(
                                !absent,
                                () -> Cause.UNAVAILABLE.because(
                                        "The repository to copy from could not be read. No ref was changed. Try again shortly.")));
    }

    static ChangeKind kind(RefChange change, Set<Move> fastForwards) {
        if (change.newSha() == null) {
            return ChangeKind.DELETE;
        }
        if (change.oldSha() == null) {
            return ChangeKind.CREATE;
        }
        boolean fastForward =
                !isOfTag(change) && move(change).filter(fastForwards::contains).isPresent();
        return fastForward ? ChangeKind.UPDATE : ChangeKind.FORCE;
    }

    /** A change that cannot be a fast-forward needs no walk. A move from its new value to itself only asks whether that object exists. */
    private static Optional<Move> move(RefChange change) {
        Sha from = change.oldSha();
        return Optional.ofNullable(change.newSha())
                .map(to -> new Move(from == null || isOfTag(change) ? to : from, to));
    }

    static boolean isOfTag(RefChange change) {
        return change.name().value().startsWith(Constants.R_TAGS);
    }

    /** If the moves are too much for one check, each write is checked alone, so that one costly write does not fail the others. */
    private Uni<Batcher.Answers<Findings>> checkTogether(RepositoryId id, List<List<Move>> writes) {
        return check(id, writes.stream().flatMap(List::stream).distinct().toList())
                .map(found -> Batcher.Answers.same(writes.size(), just(found)))
                .onFailure(failure -> writes.size() > 1 && !Problem.blamesStorage(failure))
                .recoverWithItem(() -> new Batcher.Answers<>(
                        writes.stream().map(moves -> check(id, moves)).toList()));
    }

    private Uni<Findings> check(RepositoryId id, List<Move> moves) {
        Findings found = new Findings();
        return catalog.placement(id)
                .chain(placement -> reads.result(
                                placement, new CheckAncestry(placement.target(), moves), Ancestry.class)
                        .invoke(first -> found.fastForwards().addAll(first.fastForwards()))
                        .chain(first -> when(
                                !first.unknown().isEmpty(),
                                () -> askHolders(placement, new HashSet<>(first.unknown()), found))))
                .replaceWith(found);
    }

    /** An object that no ref reaches yet need not be on every replica. */
    private Uni<Void> askHolders(Placement placement, Set<Move> open, Findings found) {
        List<Sha> targets = open.stream().map(Move::to).distinct().toList();
        return surveyor.look(placement, targets)
                .chain(survey -> Loops.each(survey.holdings().entrySet(), holder -> {
                    Set<Move> held = open.stream()
                            .filter(move -> holder.getValue().containsKey(move.to()))
                            .collect(Collectors.toSet());
                    open.removeAll(held);
                    return when(
                            !held.isEmpty(),
                            () -> askHolder(holder.getKey(), placement, held).invoke(found.fastForwards()::addAll));
                }))
                .invoke(() -> open.forEach(move -> found.missing().add(move.to())));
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

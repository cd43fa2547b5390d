package dev.holdfast.write.policy;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.ChangeKind;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Batcher;
import dev.holdfast.platform.async.Batcher.Answers;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.write.policy.AncestryHandler.Ancestry;
import dev.holdfast.write.policy.AncestryHandler.CheckAncestry;
import dev.holdfast.write.policy.AncestryHandler.Move;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds the {@link ChangeKind} of changes in the ref log. The log does not store it, because a write walks the history only if a policy
 * needs that. The kinds mean the same as for {@link ChangeClassifier}.
 */
@Singleton
public class PastChangeClassifier {
    /** A repository has one walk at a time, however many clients ask. */
    private final Batcher<RepositoryId, List<Move>, Ancestry> walks = new Batcher<>(this::walk, List::size);

    private final Catalog catalog;
    private final ReadRouter reads;

    PastChangeClassifier(Catalog catalog, ReadRouter reads) {
        this.catalog = catalog;
        this.reads = reads;
    }

    /** Leaves out a move whose new commit has been pruned, and every move of a branch if no replica can be read. */
    public Uni<Map<RefChange, ChangeKind>> classify(RepositoryId id, List<RefChange> changes) {
        List<Move> moves = changes.stream()
                .flatMap(change -> move(change).stream())
                .distinct()
                .toList();
        Ancestry nothingKnown = new Ancestry(List.of(), moves);
        Uni<Ancestry> ancestry = moves.isEmpty() ? just(nothingKnown) : walks.submit(id, moves);
        return ancestry.onFailure(Problem::blamesStorage)
                .recoverWithItem(nothingKnown)
                .map(found -> kinds(changes, found));
    }

    private static Map<RefChange, ChangeKind> kinds(List<RefChange> changes, Ancestry ancestry) {
        Set<Move> unknown = Set.copyOf(ancestry.unknown());
        Set<Move> fastForwards = Set.copyOf(ancestry.fastForwards());
        return changes.stream()
                .distinct()
                .filter(change -> move(change).filter(unknown::contains).isEmpty())
                .collect(Collectors.toMap(change -> change, change -> ChangeClassifier.kind(change, fastForwards)));
    }

    /** Empty if the kind needs no walk. */
    private static Optional<Move> move(RefChange change) {
        Sha from = change.oldSha();
        Sha to = change.newSha();
        return from == null || to == null || ChangeClassifier.isOfTag(change)
                ? Optional.empty()
                : Optional.of(new Move(from, to));
    }

    private Uni<Answers<Ancestry>> walk(RepositoryId id, List<List<Move>> requests) {
        List<Move> moves = requests.stream().flatMap(List::stream).distinct().toList();
        return catalog.placement(id)
                .chain(placement ->
                        reads.result(placement, new CheckAncestry(placement.target(), moves), Ancestry.class))
                .map(found -> Answers.same(requests.size(), just(found)));
    }
}

package dev.holdfast.feature.history.commits;

import dev.holdfast.disk.graph.History;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.commits.LogPosition.Checkpoint;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.eclipse.jgit.errors.IncorrectObjectTypeException;
import org.eclipse.jgit.lib.AbbreviatedObjectId;
import org.eclipse.jgit.lib.ObjectId;

/**
 * Carries a {@link LogWalk} from one page to the next, on any replica.
 *
 * <p>A walk always takes the same steps, so their number is enough to say where a page begins. To keep late pages cheap, the position also
 * has a checkpoint: the walk's state at an earlier step. A page restores the checkpoint, and repeats only the steps after it. A state that
 * is too large for a URL is not saved, and the position keeps the checkpoint before it. So a wide history costs time, and never changes
 * the answer.
 */
final class LogPager {
    private final History history;
    private final LogWalk walk;
    private final Checkpoint restored;

    private LogPager(History history, LogWalk walk, Checkpoint restored) {
        this.history = history;
        this.walk = walk;
        this.restored = restored;
    }

    /** Brings a new walk to the position. It begins at the start if a later push has made one of the abbreviations ambiguous. */
    static LogPager resume(ReadContext read, LogWalk walk, LogPosition position) throws IOException {
        Checkpoint checkpoint = position.checkpoint();
        Optional<List<Integer>> queue = find(read, checkpoint.queue());
        Optional<List<Integer>> passed = find(read, checkpoint.passed());
        if (checkpoint.steps() > 0 && queue.isPresent() && passed.isPresent()) {
            walk.restore(new LogWalk.State(checkpoint.steps(), queue.get(), passed.get()));
        } else {
            checkpoint = Checkpoint.START;
            walk.start();
        }
        while (walk.steps() < position.steps() && walk.hasCurrent()) {
            walk.advance();
        }
        return new LogPager(read.history(), walk, checkpoint);
    }

    /** The position of the walk's current commit, in at most {@code room} characters, or without a checkpoint if that is too few. */
    LogPosition position(int room) throws IOException {
        Optional<LogWalk.State> state = walk.isWorthSaving(walk.steps() - restored.steps())
                ? walk.save(LogPosition.capacity(room))
                : Optional.empty();
        return new LogPosition(
                walk.steps(),
                state.map(saved -> new Checkpoint(saved.steps(), abbreviate(saved.queue()), abbreviate(saved.passed())))
                        .orElse(restored));
    }

    private List<AbbreviatedObjectId> abbreviate(List<Integer> commits) {
        return commits.stream()
                .map(commit -> history.id(commit).abbreviate(LogPosition.ID_DIGITS))
                .toList();
    }

    /** Empty unless each abbreviation names one object, and that is a commit. */
    private static Optional<List<Integer>> find(ReadContext read, List<AbbreviatedObjectId> ids) throws IOException {
        List<Integer> commits = new ArrayList<>();
        for (AbbreviatedObjectId id : ids) {
            Set<ObjectId> objects = read.abbreviatedAs(id);
            if (objects.size() != 1) {
                return Optional.empty();
            }
            try {
                int commit = read.history().commit(objects.iterator().next());
                read.history().parents(commit);
                commits.add(commit);
            } catch (IncorrectObjectTypeException notACommit) {
                return Optional.empty();
            }
        }
        return Optional.of(commits);
    }
}

package dev.holdfast.feature.history.commits;

import dev.holdfast.feature.history.CommitText;
import dev.holdfast.feature.history.CommitView;
import dev.holdfast.feature.history.PageBudget;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.Storage;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads one page of the log on a replica. */
@Singleton
public class LogHandler implements Storage.TransferHandler<LogHandler.ReadLog> {
    /** How far a full page looks for one more commit, to find out that it is the last page. */
    private static final int LOOK_AHEAD = 200;

    private final ReadRunner reads;

    LogHandler(ReadRunner reads) {
        this.reads = reads;
    }

    /**
     * Asks for one {@link LogPage}.
     *
     * @param position the {@code next} of the page before, or empty
     * @param room how long this page's {@code next} may be
     */
    @Storage.WireName("ReadLog")
    public record ReadLog(ReplicaTarget target, LogQuery query, int limit, String position, int room)
            implements Storage.Transfer {}

    /** {@code next} is null on the last page. */
    public record LogPage(
            List<CommitView> commits, @Nullable String next) {}

    @Override
    public Uni<Multi<Buffer>> open(ReadLog transfer, Multi<Buffer> input) {
        return reads.answer(transfer.target(), input, read -> page(read, transfer));
    }

    private static LogPage page(ReadContext read, ReadLog request) throws IOException {
        Pattern author = literal(request.query().filters().author());
        LogWalk walk = new LogWalk(read, request.query());
        LogPager pager = LogPager.resume(read, walk, LogPosition.parse(request.position()));
        List<CommitView> commits = new ArrayList<>();
        PageBudget budget = new PageBudget(read.memory());
        for (; walk.hasCurrent() && commits.size() < request.limit() && !budget.isSpent(); walk.advance()) {
            if (isListed(read, walk, author)) {
                CommitView commit =
                        CommitView.read(read.reader(), read.history().id(walk.current()));
                budget.spend(commit.size());
                commits.add(commit);
            }
        }
        for (int step = 0; step < LOOK_AHEAD && walk.hasCurrent() && !isListed(read, walk, author); step++) {
            walk.advance();
        }
        return new LogPage(
                commits, walk.hasCurrent() ? pager.position(request.room()).toString() : null);
    }

    private static boolean isListed(ReadContext read, LogWalk walk, @Nullable Pattern author) throws IOException {
        return walk.listsCurrent()
                && (author == null
                        || hasAuthor(
                                CommitText.read(read.reader(), read.history().id(walk.current())), author));
    }

    private static @Nullable Pattern literal(@Nullable String text) {
        return text == null
                ? null
                : Pattern.compile(text, Pattern.LITERAL | Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE);
    }

    /** The date, which follows the last {@code >}, is not searched. */
    private static boolean hasAuthor(CommitText commit, Pattern author) {
        return commit.headers("author").stream().anyMatch(line -> {
            int close = line.lastIndexOf('>');
            return author.matcher(close < 0 ? line : line.substring(0, close + 1))
                    .find();
        });
    }
}

package dev.holdfast.feature.migrations;

import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Stores;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;

/** Uses the example database as a forge would: it inserts, resolves and mentions notes, one after another, until closed. */
public final class ForgeApplication implements AutoCloseable {
    /** Each statement takes the ID of a note that was there from the start, and finds a few that follow it. */
    enum Action {
        INSERT("""
                INSERT INTO notes (project_id, namespace_id, noteable_type, noteable_id, author_id, note)
                VALUES (7, 100007, 'Issue', ?, 1, 'A note with both keys')"""),
        RESOLVE("UPDATE notes SET resolved_at = now() WHERE id IN (SELECT ? + 3 * n FROM generate_series(0, 2) n)"),
        MENTION("""
                INSERT INTO wiki_mentions (note_id)
                SELECT id FROM notes WHERE id >= ? AND noteable_type = 'WikiPage'
                  AND id / 3 * 37 % 100 <= 77 ORDER BY id LIMIT 1""");

        private final String sql;

        Action(String sql) {
            this.sql = sql;
        }
    }

    private final Queue<Long> nanos = new ConcurrentLinkedQueue<>();
    private final Map<Action, String> failures = new ConcurrentHashMap<>();
    private final CompletableFuture<Void> running;
    private volatile boolean closed;

    /** Mentions only notes that had a namespace at the start, so on the untouched example nothing fails. */
    public ForgeApplication(Db db, long notes) {
        running = CompletableFuture.runAsync(() -> work(db, notes), task -> new Thread(task, "forge").start());
    }

    /** The first error of each action that has failed. */
    public Map<?, String> failures() {
        return Map.copyOf(failures);
    }

    /** How long each statement has taken. */
    public List<Long> latencyNanos() {
        return List.copyOf(nanos);
    }

    void awaitMoreWork() {
        int before = nanos.size();
        await().until(() -> nanos.size() > before + 30);
    }

    @Override
    public void close() {
        closed = true;
        running.join();
    }

    private void work(Db db, long notes) {
        Random random = new Random(1);
        try (Connection connection = Stores.connect(db.url())) {
            while (!closed) {
                for (Action action : Action.values()) {
                    perform(connection, action, 3 * (1 + random.nextLong(notes - 100)));
                    LockSupport.parkNanos(2_000_000);
                }
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private void perform(Connection connection, Action action, long note) {
        long start = System.nanoTime();
        try (PreparedStatement statement = connection.prepareStatement(action.sql)) {
            statement.setLong(1, note);
            statement.execute();
        } catch (SQLException e) {
            failures.putIfAbsent(action, e.getMessage());
        }
        nanos.add(System.nanoTime() - start);
    }
}

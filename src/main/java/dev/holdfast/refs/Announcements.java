package dev.holdfast.refs;

import dev.holdfast.db.Loops;
import dev.holdfast.db.Sql;
import dev.holdfast.events.EventType;
import dev.holdfast.events.Events;
import dev.holdfast.reflog.RefLog;
import dev.holdfast.storage.RefChange;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Sha;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The events of a batch. A large one is told in several, so that no event is large and none leaves anything out. */
@Singleton
public class Announcements {
    private static final int ITEMS_PER_EVENT = 1000;

    private final Events events;

    Announcements(Events events) {
        this.events = events;
    }

    List<Uni<?>> of(Sql transaction, RepositoryId id, long generation, Decision decision) {
        return of(transaction, id, generation, decision.log, decision.kept, decision.released);
    }

    public List<Uni<?>> of(
            Sql transaction,
            RepositoryId id,
            long generation,
            List<RefLog.Entry> log,
            Collection<Sha> kept,
            Collection<Sha> released) {
        List<JsonObject> changes = log.stream()
                .filter(entry -> !entry.change().name().reserved())
                .map(Announcements::change)
                .toList();
        Map<EventType, List<?>> items = new EnumMap<>(Map.of(
                EventType.REFS_CHANGED, changes,
                EventType.PINS_KEPT, kept.stream().map(Sha::hex).toList(),
                EventType.PINS_RELEASED, released.stream().map(Sha::hex).toList()));
        List<Uni<?>> statements = new ArrayList<>();
        items.forEach((type, all) -> {
            for (List<?> some : Loops.chunks(all, ITEMS_PER_EVENT)) {
                JsonObject details = JsonObject.of(
                        "generation",
                        generation,
                        type == EventType.REFS_CHANGED ? "changes" : "shas",
                        new JsonArray(some));
                statements.add(events.record(transaction, type, id.value(), details));
            }
        });
        return statements;
    }

    private static JsonObject change(RefLog.Entry entry) {
        RefChange change = entry.change();
        return JsonObject.of(
                "name", change.name().value(),
                "old_sha", Objects.toString(change.oldSha(), null),
                "new_sha", Objects.toString(change.newSha(), null),
                "actor", entry.actor());
    }
}

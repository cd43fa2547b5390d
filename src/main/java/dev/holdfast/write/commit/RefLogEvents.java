package dev.holdfast.write.commit;

import static java.util.Objects.requireNonNull;

import dev.holdfast.model.RefChange;
import dev.holdfast.store.events.EventType;
import dev.holdfast.store.events.EventsTable.NewEvent;
import dev.holdfast.store.refs.RefLog;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Turns the ref log entries of one generation into events, in order. Neighbouring entries of one type and one actor share an event, up to a
 * limit, so that no event is large and none leaves anything out.
 */
final class RefLogEvents {
    private static final int ITEMS_PER_EVENT = 1000;

    private RefLogEvents() {}

    static List<NewEvent> of(long generation, List<RefLog.Entry> log) {
        List<NewEvent> told = new ArrayList<>();
        EventType current = null;
        String actor = null;
        JsonArray items = new JsonArray();
        for (RefLog.Entry entry : log) {
            EventType type = type(entry.change());
            if (type != current || !entry.actor().equals(actor) || items.size() == ITEMS_PER_EVENT) {
                current = type;
                actor = entry.actor();
                items = new JsonArray();
                String field = type == EventType.REFS_CHANGED ? "changes" : "shas";
                told.add(new NewEvent(type, JsonObject.of("actor", actor, "generation", generation, field, items)));
            }
            items.add(type == EventType.REFS_CHANGED ? change(entry) : pinned(entry.change()));
        }
        return told;
    }

    private static EventType type(RefChange change) {
        if (!change.name().reserved()) {
            return EventType.REFS_CHANGED;
        }
        return change.newSha() == null ? EventType.PINS_RELEASED : EventType.PINS_KEPT;
    }

    private static String pinned(RefChange change) {
        return requireNonNull(change.newSha() == null ? change.oldSha() : change.newSha())
                .hex();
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

package dev.holdfast.write.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.store.events.EventType;
import dev.holdfast.store.events.EventsTable.NewEvent;
import dev.holdfast.store.refs.RefLog;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RefLogEventsTest {
    private static final Sha ONE = new Sha("1".repeat(40));
    private static final Sha TWO = new Sha("2".repeat(40));

    @Test
    void aPinThatIsReleasedAndImportedAgainEndsAsKept() {
        assertThat(announce(List.of(released(ONE), kept(ONE))))
                .map(NewEvent::type)
                .containsExactly(EventType.PINS_RELEASED, EventType.PINS_KEPT);
    }

    @Test
    void neighboursShareAnEventUpToItsLimit() {
        assertThat(announce(Collections.nCopies(2001, kept(ONE))))
                .map(event -> items(event).size())
                .containsExactly(1000, 1000, 1);
    }

    @Test
    void eachActorHasEventsOfItsOwn() {
        List<RefLog.Entry> log = Stream.of("ci", "ci", "review", "ci")
                .map(actor -> new RefLog.Entry(kept(ONE), actor))
                .toList();

        assertThat(RefLogEvents.of(7, log))
                .map(event -> event.details().getString("actor"))
                .containsExactly("ci", "review", "ci");
    }

    @Test
    void theLogOfAnyMixOfChangesCanBeReadBackFromItsEvents() {
        List<RefChange> kinds = List.of(
                kept(ONE),
                kept(TWO),
                released(ONE),
                released(TWO),
                new RefChange(new RefName("refs/heads/main"), ONE, TWO),
                new RefChange(new RefName("refs/tags/v1"), ONE, null));
        Random random = new Random(16);
        for (int round = 0; round < Integer.getInteger("rounds", 200); round++) {
            List<RefChange> log = random.ints(random.nextInt(20), 0, kinds.size())
                    .mapToObj(kinds::get)
                    .toList();

            assertThat(announce(log).stream().flatMap(RefLogEventsTest::changes))
                    .containsExactlyElementsOf(log);
        }
    }

    private static List<NewEvent> announce(List<RefChange> log) {
        return RefLogEvents.of(
                7, log.stream().map(change -> new RefLog.Entry(change, "ada")).toList());
    }

    private static Stream<RefChange> changes(NewEvent event) {
        return items(event).stream().map(item -> {
            if (item instanceof JsonObject change) {
                return new RefChange(
                        new RefName(change.getString("name")),
                        Sha.ofNullable(change.getString("old_sha")),
                        Sha.ofNullable(change.getString("new_sha")));
            }
            Sha sha = new Sha((String) item);
            return event.type() == EventType.PINS_KEPT ? kept(sha) : released(sha);
        });
    }

    private static JsonArray items(NewEvent event) {
        return event.details().getJsonArray(event.type() == EventType.REFS_CHANGED ? "changes" : "shas");
    }

    private static RefChange kept(Sha sha) {
        return new RefChange(RefName.keepAround(sha), null, sha);
    }

    private static RefChange released(Sha sha) {
        return new RefChange(RefName.keepAround(sha), sha, null);
    }
}

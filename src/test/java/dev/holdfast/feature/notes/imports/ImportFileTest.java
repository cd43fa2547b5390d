package dev.holdfast.feature.notes.imports;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ImportFileTest {
    private final Random random = new Random(1);

    @Test
    void howAStreamIsChunkedDoesNotChangeItsLines() {
        for (int round = 0; round < 200; round++) {
            String text = text(List.of("\n", "a", "é", "🎉"), 60);

            List<ImportEntry> entries = split(new ImportFile(), text);

            assertThat(entries).extracting(entry -> entry.bytes().toString()).containsExactly(text.split("\n", -1));
            assertThat(entries.get(entries.size() - 1).place().line()).isEqualTo(entries.size());
        }
    }

    @Test
    void anArrayGivesItsItemsWhateverTheyHoldAndHoweverItIsLaidOut() {
        for (int round = 0; round < 500; round++) {
            List<JsonObject> items = Stream.generate(() -> JsonObject.of(
                            "body",
                            text(List.of("\"", "\\", "}", "]", "{", "[", ",", "\n", "🎉"), 12),
                            "more",
                            JsonArray.of(JsonObject.of())))
                    .limit(random.nextInt(5))
                    .toList();
            String body = switch (round % 4) {
                case 0 -> new JsonArray(items).encode();
                case 1 -> new JsonArray(items).encodePrettily();
                case 2 ->
                    items.stream().map(item -> JsonArray.of(item).encode()).collect(Collectors.joining("", "", "[]"));
                default -> items.stream().map(JsonObject::encodePrettily).collect(Collectors.joining("\n", "", "[]"));
            };
            String text = (random.nextBoolean() ? "\uFEFF" : "") + text(List.of(" ", "\n"), 3) + body;
            ImportFile file = new ImportFile();

            List<ImportEntry> entries = split(file, random.nextBoolean() ? text : text.replace("\n", "\r\n"));

            assertThat(entries)
                    .extracting(entry -> entry.bytes().toJsonObject())
                    .as(text)
                    .isEqualTo(items);
            assertThat(file.unfinished()).isEmpty();
        }
    }

    @Test
    void anItemOfAnyTypeHasItsPlace() {
        assertThat(split(new ImportFile(), "[null,\n\"a, b\", [1],\n\n{\n}, 7]"))
                .extracting(entry -> entry.place().line() + "/" + entry.place().item() + " " + entry.bytes())
                .containsExactly("1/1 null", "2/2 \"a, b\"", "2/3 [1]", "4/4 {\n}", "5/5 7");
    }

    @ParameterizedTest
    @ValueSource(strings = {"[", "[{}", "[{},", "[{}, {\"a\": 1]", "[{\"a\": \"b}, {}]", "{\n\"a\": 1"})
    void anArrayThatDoesNotEndIsUnfinished(String text) {
        ImportFile file = new ImportFile();

        split(file, text);

        assertThat(file.unfinished()).isPresent();
    }

    @ParameterizedTest
    @ValueSource(strings = {"%s\n%s\n%s", "[%s,%s,%s]"})
    void anEntryOfExactlyTheLimitIsKeptAndALongerOneIsDropped(String layout) {
        String longest = "x".repeat(ImportEntry.MAX_BYTES);
        ImportFile file = new ImportFile();

        assertThat(Stream.of(file.feed(Buffer.buffer(layout.formatted(longest, longest + "x", "ok"))), file.end())
                        .flatMap(List::stream))
                .extracting(entry -> entry.bytes() == null ? -1 : entry.bytes().length())
                .containsExactly(ImportEntry.MAX_BYTES, -1, 2);
    }

    private String text(List<String> pieces, int most) {
        return random.ints(random.nextInt(most), 0, pieces.size())
                .mapToObj(pieces::get)
                .collect(Collectors.joining());
    }

    private List<ImportEntry> split(ImportFile file, String text) {
        Buffer bytes = Buffer.buffer(text);
        List<ImportEntry> entries = new ArrayList<>();
        for (int from = 0, to; from < bytes.length(); from = to) {
            to = Math.min(bytes.length(), from + random.nextInt(9));
            entries.addAll(file.feed(bytes.slice(from, to)));
        }
        entries.addAll(file.end());
        return entries;
    }
}

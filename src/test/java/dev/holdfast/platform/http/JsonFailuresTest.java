package dev.holdfast.platform.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.platform.errors.Input;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class JsonFailuresTest {
    private final ObjectMapper mapper = new ObjectMapper();

    record Checked(String name) {
        Checked {
            Input.line("name", name, 3);
        }
    }

    record NumberOrText(String text) {
        @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
        static NumberOrText of(JsonNode value) {
            if (!value.isTextual() && !value.isIntegralNumber()) {
                throw Input.invalid("id", "must be text or a whole number");
            }
            return new NumberOrText(value.asText());
        }
    }

    record Outer(List<Checked> items, NumberOrText id, Boolean flag, Object any) {}

    JsonFailuresTest() {
        new StrictJson().customize(mapper);
    }

    @Test
    void aProblemFromAConstructorOrACreatorIsTheAnswer() {
        assertThat(detail("{\"items\": [{\"name\": \"long\"}]}")).isEqualTo("name must be at most 3 bytes.");
        assertThat(detail("{\"id\": 1.5}")).isEqualTo("id must be text or a whole number.");
    }

    @Test
    void aFieldMayAskForEitherNumberOrText() throws IOException {
        assertThat(mapper.readValue("{\"id\": 42}", Outer.class))
                .isEqualTo(mapper.readValue("{\"id\": \"42\"}", Outer.class));
    }

    @Test
    void aNestedFieldIsNamedByItsPath() {
        assertThat(detail("{\"items\": [{\"name\": \"a\"}, {\"name\": 1}]}"))
                .isEqualTo("items[1].name must be a string.");
        assertThat(detail("{\"flag\": \"true\"}")).isEqualTo("flag must be true or false.");
    }

    @Test
    void endlessNestingIsRefused() {
        assertThat(detail("{\"any\": " + "[".repeat(100_000))).contains("nested too deeply");
    }

    private String detail(String json) {
        return JsonFailures.name(assertThrows(IOException.class, () -> mapper.readValue(json, Outer.class)))
                .detail();
    }
}

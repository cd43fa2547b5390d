package dev.holdfast.feature.migrations.rules;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.holdfast.platform.errors.Input;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** The arguments of all kinds of migration. Each kind refuses the arguments that are not its own. */
@JsonInclude(JsonInclude.Include.NON_NULL)
@Schema(name = "Arguments")
public record RuleArguments(
        @Nullable List<String> keys,
        @Nullable String from,
        @Nullable String to,
        @Nullable String column,
        @Nullable String parentTable,
        @Nullable String parentColumn,
        @Nullable Map<String, String> on) {

    void allowOnly(String... allowed) {
        Map<String, @Nullable Object> given = new LinkedHashMap<>();
        given.put("keys", keys);
        given.put("from", from);
        given.put("to", to);
        given.put("column", column);
        given.put("parent_table", parentTable);
        given.put("parent_column", parentColumn);
        given.put("on", on);
        given.forEach((name, value) -> {
            if (value != null && !List.of(allowed).contains(name)) {
                throw Input.invalid(
                        "arguments." + name, "is not for this kind, which takes " + String.join(", ", allowed));
            }
        });
    }
}

package dev.holdfast.feature.migrations.postgres;

import java.util.Collection;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Puts names and values into SQL as text, whatever they contain. */
public final class Quote {
    private Quote() {}

    public static String name(String identifier) {
        return '"' + identifier.replace("\"", "\"\"") + '"';
    }

    public static String name(String schema, String identifier) {
        return name(schema) + '.' + name(identifier);
    }

    /** Reads the same whatever {@code standard_conforming_strings} is. */
    public static String literal(String text) {
        String quoted = "'" + text.replace("'", "''") + "'";
        return text.contains("\\") ? "E" + quoted.replace("\\", "\\\\") : quoted;
    }

    public static String cast(String value, String type) {
        return "CAST(" + value + " AS " + type + ")";
    }

    public static <T> String list(Collection<T> items, Function<T, String> sql) {
        return items.stream().map(sql).collect(Collectors.joining(", "));
    }
}

package dev.holdfast.feature.migrations.postgres;

import java.util.Collection;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Quotes names and values for SQL, so that they stay text whatever they contain. */
public final class SqlText {
    private SqlText() {}

    public static String name(String identifier) {
        return '"' + identifier.replace("\"", "\"\"") + '"';
    }

    public static String name(String schema, String identifier) {
        return name(schema) + '.' + name(identifier);
    }

    /** The literal means the same whether {@code standard_conforming_strings} is on or off. */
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

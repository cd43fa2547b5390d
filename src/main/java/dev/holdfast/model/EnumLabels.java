package dev.holdfast.model;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The spelling of enum constants outside Java: in JSON, in SQL and in metric labels. */
public final class EnumLabels {
    private EnumLabels() {}

    public static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    public static List<String> all(Class<?> enumType) {
        return Stream.of(enumType.getEnumConstants())
                .map(constant -> of((Enum<?>) constant))
                .toList();
    }

    /** The constant that has this label, in any letter case. */
    public static <E extends Enum<E>> Optional<E> find(String label, Class<E> type) {
        return Stream.of(type.getEnumConstants())
                .filter(constant -> constant.name().equalsIgnoreCase(label))
                .findFirst();
    }
}

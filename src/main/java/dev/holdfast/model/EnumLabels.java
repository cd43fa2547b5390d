package dev.holdfast.model;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** How an enum constant is spelled outside Java: in JSON, in SQL and in metric labels. */
public final class EnumLabels {
    private EnumLabels() {}

    public static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    /** The constant that has this label, in any letter case. */
    public static <E extends Enum<E>> Optional<E> find(String label, Class<E> type) {
        return Stream.of(type.getEnumConstants())
                .filter(constant -> constant.name().equalsIgnoreCase(label))
                .findFirst();
    }
}

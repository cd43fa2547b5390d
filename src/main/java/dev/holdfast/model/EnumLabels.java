package dev.holdfast.model;

import dev.holdfast.platform.errors.Input;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** How an enum constant is spelled outside Java: in JSON, in SQL and in metric labels. */
public final class EnumLabels {
    private EnumLabels() {}

    public static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    /** The constant that {@code field} names, in any letter case. */
    public static <E extends Enum<E>> E parse(String field, String label, Class<E> type) {
        List<E> constants = List.of(type.getEnumConstants());
        return constants.stream()
                .filter(constant -> constant.name().equalsIgnoreCase(label.strip()))
                .findFirst()
                .orElseThrow(() -> Input.invalid(
                        field,
                        "must be one of " + constants.stream().map(EnumLabels::of).collect(Collectors.joining(", "))));
    }
}

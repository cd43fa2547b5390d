package dev.holdfast.platform.config;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A reader of typed values from environment variables. A blank variable counts as unset. */
public final class Environment {
    private static final Pattern QUANTITY = Pattern.compile("(\\d{1,18}) *([a-z]*)");
    private static final Map<String, Long> MILLISECONDS =
            Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);
    private static final Map<String, Long> BYTES = Map.of(
            "", 1L, "b", 1L, "kib", 1L << 10, "mib", 1L << 20, "gib", 1L << 30, "tib", 1L << 40, "pib", 1L << 50);
    private static final Duration LONGEST = Duration.ofDays(36_500);

    private final Map<String, String> variables;
    private final Set<String> asked = new HashSet<>();

    public Environment(Map<String, String> variables) {
        this.variables = new TreeMap<>(variables);
    }

    public Optional<String> text(String name) {
        asked.add(name);
        return Optional.ofNullable(variables.get(name)).map(String::strip).filter(value -> !value.isEmpty());
    }

    public int number(String name, int fallback, int min, int max) {
        String text = text(name).orElse(Integer.toString(fallback));
        if (!text.matches("\\d{1,9}") || Integer.parseInt(text) < min || Integer.parseInt(text) > max) {
            throw new BadSetting(name, "must be a whole number from " + min + " to " + max + ".");
        }
        return Integer.parseInt(text);
    }

    Optional<String> matching(String name, String pattern, String remedy) {
        Optional<String> text = text(name);
        if (text.isPresent() && !text.get().matches(pattern)) {
            throw new BadSetting(name, remedy);
        }
        return text;
    }

    Duration duration(String name, Duration fallback) {
        String remedy = "must be a whole number and a unit (ms, s, m, h or d), such as 30s, and at most 36500d.";
        Duration duration =
                quantity(name, MILLISECONDS, remedy).map(Duration::ofMillis).orElse(fallback);
        if (duration.compareTo(LONGEST) > 0) {
            throw new BadSetting(name, remedy);
        }
        return duration;
    }

    Duration positiveDuration(String name, Duration fallback) {
        Duration duration = duration(name, fallback);
        if (duration.isZero()) {
            throw new BadSetting(name, "must be longer than zero, such as 30s.");
        }
        return duration;
    }

    long bytes(String name, long fallback) {
        return quantity(name, BYTES, "must be a whole number of bytes, KiB, MiB, GiB or TiB, such as 128MiB.")
                .orElse(fallback);
    }

    Optional<Path> path(String name) {
        try {
            return text(name).map(text -> Path.of(text).toAbsolutePath().normalize());
        } catch (InvalidPathException e) {
            throw new BadSetting(name, "is not a path in this locale. Set LC_ALL=C.UTF-8, or use ASCII.");
        }
    }

    Set<String> asked() {
        return asked;
    }

    Set<String> names() {
        return variables.keySet();
    }

    /** The {@code HOLDFAST_} variables that nothing has asked for, which are probably misspelt. */
    public List<String> unknown() {
        return names().stream()
                .filter(name -> name.startsWith("HOLDFAST_") && !asked.contains(name))
                .toList();
    }

    private Optional<Long> quantity(String name, Map<String, Long> units, String remedy) {
        return text(name).map(text -> {
            if (text.equals("0")) {
                return 0L;
            }
            Matcher parts = QUANTITY.matcher(text.toLowerCase(Locale.ROOT));
            Long unit = parts.matches() ? units.get(parts.group(2)) : null;
            if (unit == null || Long.parseLong(parts.group(1)) > Long.MAX_VALUE / unit) {
                throw new BadSetting(name, remedy);
            }
            return Long.parseLong(parts.group(1)) * unit;
        });
    }
}

package dev.holdfast.peer;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/** The lookup between requests and their {@link Storage.WireName}s. */
final class WireNames {
    private WireNames() {}

    static String of(Class<?> request) {
        Storage.WireName name = request.getAnnotation(Storage.WireName.class);
        if (name == null) {
            throw new IllegalStateException(request.getName() + " needs a @Storage.WireName");
        }
        return name.value();
    }

    /** The handlers by the wire names of their requests. Fails if a request has no name, or if two requests share one. */
    static <H> Map<String, H> index(Iterable<H> handlers, Function<H, Class<?>> request) {
        Map<String, H> byName = new HashMap<>();
        for (H handler : handlers) {
            Class<?> type = request.apply(handler);
            H other = byName.put(of(type), handler);
            if (other != null) {
                throw new IllegalStateException(
                        request.apply(other).getName() + " and " + type.getName() + " have one wire name, " + of(type));
            }
        }
        return byName;
    }
}

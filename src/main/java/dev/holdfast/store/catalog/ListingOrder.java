package dev.holdfast.store.catalog;

import dev.holdfast.platform.http.Page;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The order of a list of repositories. No two repositories agree in all its keys, so their values make a cursor. */
final class ListingOrder {
    static final ListingOrder LARGEST_FIRST = new ListingOrder(List.of(Key.SIZE, Key.ID), true);

    /** No path or number holds this, or ends in a slash. A virtual storage may, so a cursor lists its keys backwards. */
    private static final String SEPARATOR = "//";

    private final List<Key> keys;
    private final boolean descending;

    private enum Key {
        STORAGE("virtual_storage"),
        PATH("relative_path"),
        SIZE("size_bytes"),
        ID("id");

        private final String column;

        Key(String column) {
            this.column = column;
        }

        String of(Repository repository) {
            return switch (this) {
                case STORAGE -> repository.name().virtualStorage();
                case PATH -> repository.name().relativePath();
                case SIZE -> Long.toString(repository.sizeBytes());
                case ID -> repository.id().toString();
            };
        }

        Object parse(String text) {
            try {
                return this == SIZE || this == ID ? Long.valueOf(text) : text;
            } catch (NumberFormatException e) {
                throw Page.badCursor();
            }
        }
    }

    private ListingOrder(List<Key> keys, boolean descending) {
        this.keys = keys;
        this.descending = descending;
    }

    /** The order of names. {@code namesRepeat} says whether several repositories may have one name, as deleted ones may. */
    static ListingOrder byName(boolean acrossStorages, boolean namesRepeat) {
        List<Key> keys = new ArrayList<>(acrossStorages ? List.of(Key.STORAGE, Key.PATH) : List.of(Key.PATH));
        if (namesRepeat) {
            keys.add(Key.ID);
        }
        return new ListingOrder(keys, false);
    }

    String orderBy() {
        return keys.stream()
                .map(key -> key.column + (descending ? " DESC" : ""))
                .collect(Collectors.joining(", "));
    }

    /** The condition for the rows beyond a cursor. It has a {@code %s} for each of the {@link #values}. */
    String beyondCursor() {
        String columns = keys.stream().map(key -> key.column).collect(Collectors.joining(", "));
        String values = String.join(", ", Collections.nCopies(keys.size(), "%s"));
        return "(" + columns + ") " + (descending ? "<" : ">") + " (" + values + ")";
    }

    String cursorAt(Repository repository) {
        List<String> values =
                keys.stream().map(key -> key.of(repository)).collect(Collectors.toCollection(ArrayList::new));
        Collections.reverse(values);
        return String.join(SEPARATOR, values);
    }

    Object[] values(String cursor) {
        String[] backwards = cursor.split(SEPARATOR, keys.size());
        if (backwards.length != keys.size()) {
            throw Page.badCursor();
        }
        return IntStream.range(0, keys.size())
                .mapToObj(i -> keys.get(i).parse(backwards[keys.size() - 1 - i]))
                .toArray();
    }
}

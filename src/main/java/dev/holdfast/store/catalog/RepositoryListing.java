package dev.holdfast.store.catalog;

import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.db.Database;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists and searches the repositories that a caller sees, a page at a time. */
@Singleton
public class RepositoryListing {
    private static final String LIVE = "SELECT " + Repository.COLUMNS + " FROM repositories ";

    private final Database database;

    RepositoryListing(Database database) {
        this.database = database;
    }

    public enum Sort {
        NAME,
        SIZE
    }

    /**
     * Which repositories to list. A field that is null rules nothing out.
     *
     * @param search any part of the path, in any letter case, or an ID
     */
    public record Query(
            Caller caller,
            @Nullable String virtualStorage,
            @Nullable String prefix,
            @Nullable String search,
            Sort sort) {}

    /** An item of a page, with the cursor at which the list goes on after it. */
    public record Listed<T>(T item, String cursor) {}

    /** Gives the repositories beyond the cursor, which is empty for the first page. */
    public Uni<List<Listed<Repository>>> live(Query query, String cursor, int limit) {
        return list(LIVE, Repository::from, query, order(query, false), cursor, limit);
    }

    /** As {@link #live}, for the deleted repositories that some disk still has. */
    public Uni<List<Listed<DeletedRepository>>> deleted(Query query, String cursor, int limit) {
        return list(DeletedRepository.SELECT, DeletedRepository::from, query, order(query, true), cursor, limit);
    }

    private static ListingOrder order(Query query, boolean namesRepeat) {
        return query.sort() == Sort.SIZE
                ? ListingOrder.LARGEST_FIRST
                : ListingOrder.byName(query.virtualStorage() == null, namesRepeat);
    }

    private <T> Uni<List<Listed<T>>> list(
            String select, Function<Row, T> item, Query query, ListingOrder order, String cursor, int limit) {
        Conditions where = conditions(query);
        if (!cursor.isEmpty()) {
            where.add(order.beyondCursor(), order.values(cursor));
        }
        String statement = select + where.clause() + " ORDER BY " + order.orderBy() + " LIMIT " + where.bind(limit);
        return database.list(
                statement,
                row -> new Listed<>(item.apply(row), order.cursorAt(Repository.from(row))),
                where.values.toArray());
    }

    private static Conditions conditions(Query query) {
        Conditions where = new Conditions();
        Object visible = query.caller().visibleIds();
        String storage = query.virtualStorage();
        String prefix = query.prefix();
        String search = query.search();
        if (visible != null) {
            where.add("id = ANY(%s)", visible);
        }
        if (storage != null) {
            where.add("virtual_storage = %s", storage);
        }
        if (prefix != null) {
            // The upper bound turns the prefix into a range of the index.
            where.add("relative_path >= %1$s AND relative_path < %1$s || chr(1114111) || chr(1114111)", prefix);
        }
        if (search != null) {
            where.add("(relative_path ~ %s OR id::text = %s)", inAnyCase(search), search);
        }
        return where;
    }

    /**
     * A regular expression that matches the text in any letter case. PostgreSQL cannot do that for names: in their "C" collation it knows
     * only the cases of ASCII. Each character is written as its number, so none has a special meaning.
     */
    private static String inAnyCase(String text) {
        return text.codePoints().mapToObj(RepositoryListing::casesOf).collect(Collectors.joining());
    }

    private static String casesOf(int letter) {
        int upper = Character.toUpperCase(letter);
        return IntStream.of(letter, upper, Character.toLowerCase(upper))
                .distinct()
                .mapToObj("\\U%08x"::formatted)
                .collect(Collectors.joining("", "[", "]"));
    }

    /** Only the conditions that apply go into the statement, so that its cached plan can use the right index. */
    private static final class Conditions {
        private final List<String> conditions = new ArrayList<>(List.of("true"));
        private final List<Object> values = new ArrayList<>();

        /** Each {@code %s} of the condition becomes the parameter that holds its value. */
        void add(String condition, Object... itsValues) {
            Object[] parameters = Stream.of(itsValues).map(this::bind).toArray();
            conditions.add(condition.formatted(parameters));
        }

        String bind(Object value) {
            values.add(value);
            return "$" + values.size();
        }

        String clause() {
            return "WHERE " + String.join(" AND ", conditions);
        }
    }
}

package dev.holdfast.feature.webhooks;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.store.events.EventFilter;
import dev.holdfast.store.events.EventType;
import io.vertx.sqlclient.Row;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The forms of a webhook's URL and filter: in a request, in an answer and in the table. */
final class WebhookFields {
    static final int MAX_REPOSITORIES = 1000;

    private static final String HIDDEN = "***@";
    private static final Pattern CREDENTIALS = Pattern.compile("(?<=^[a-zA-Z]{4,5}://)[^/?#]*@");

    private WebhookFields() {}

    static String withoutCredentials(String url) {
        return CREDENTIALS.matcher(url).replaceFirst(HIDDEN);
    }

    /** Refuses a URL that was copied from an answer, because the receiver would get the asterisks as a user's name. */
    static String url(@Nullable String given) {
        String url = Input.required("url", given).strip();
        if (CREDENTIALS.matcher(url).results().anyMatch(found -> found.group().equals(HIDDEN))) {
            throw Input.invalid("url", "must have the real user and password in place of ***");
        }
        return url;
    }

    /** Changes the parts of a filter that a request has. A field is a null reference if it is absent, and JSON's null means all. */
    static EventFilter filter(EventFilter before, @Nullable JsonNode types, @Nullable JsonNode repositoryIds) {
        return new EventFilter(
                types == null ? before.types() : setOf("types", types, WebhookFields::type),
                repositoryIds == null
                        ? before.repositories()
                        : setOf("repository_ids", repositoryIds, WebhookFields::repository));
    }

    static EventFilter filter(Row row) {
        String[] types = row.getArrayOfStrings("types");
        Long[] ids = row.getArrayOfLongs("repository_ids");
        return new EventFilter(
                types == null
                        ? null
                        : Stream.of(types)
                                .map(label -> Input.constant("types", label, EventType.class))
                                .collect(Collectors.toSet()),
                ids == null ? null : Stream.of(ids).map(RepositoryId::new).collect(Collectors.toSet()));
    }

    /** An empty list is refused. Taken as "all", a script's empty variable would send everything. */
    private static <T> @Nullable Set<T> setOf(String field, JsonNode list, Function<JsonNode, T> item) {
        if (list.isNull()) {
            return null;
        }
        if (!list.isArray() || list.isEmpty() || list.size() > MAX_REPOSITORIES) {
            throw Input.invalid(field, "must be an array of 1 to " + MAX_REPOSITORIES + " items, or null for all");
        }
        return list.valueStream().map(item).collect(Collectors.toSet());
    }

    private static EventType type(JsonNode label) {
        return Input.constant("types", label.asText(), EventType.class);
    }

    private static RepositoryId repository(JsonNode id) {
        if (!id.isIntegralNumber() || !id.canConvertToLong()) {
            throw Input.invalid("repository_ids", "must hold whole numbers");
        }
        return new RepositoryId(id.longValue());
    }
}

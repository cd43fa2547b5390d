package dev.holdfast.feature.webhooks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.store.events.EventFilter;
import dev.holdfast.store.events.EventType;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WebhookFieldsTest {
    @ParameterizedTest
    @CsvSource({
        "https://ada:sesame@example.com/hook, https://***@example.com/hook",
        "HTTP://token@example.com, HTTP://***@example.com",
        "https://ada@example.org:sesame@example.com/, https://***@example.com/",
        "https://example.com/@ada, https://example.com/@ada",
        "https://example.com?to=https://ada@example.org, https://example.com?to=https://ada@example.org"
    })
    void onlyTheCredentialsOfAUrlAreHidden(String url, String shown) {
        assertThat(WebhookFields.withoutCredentials(url)).isEqualTo(shown);
    }

    @Test
    void anAbsentPartOfAFilterStaysAndNullRemovesIt() {
        EventFilter before = new EventFilter(Set.of(EventType.PINS_KEPT), Set.of(new RepositoryId(7)));

        assertThat(WebhookFields.filter(before, null, null)).isEqualTo(before);
        assertThat(WebhookFields.filter(before, NullNode.instance, null))
                .isEqualTo(new EventFilter(null, before.repositories()));
        assertThat(WebhookFields.filter(before, null, NullNode.instance))
                .isEqualTo(new EventFilter(before.types(), null));
    }

    @Test
    void aFilterNamesABoundedNumberOfRepositories() {
        ArrayNode ids = JsonNodeFactory.instance.arrayNode();
        IntStream.rangeClosed(1, WebhookFields.MAX_REPOSITORIES).forEach(ids::add);

        assertThat(WebhookFields.filter(EventFilter.ALL, null, ids).repositories())
                .hasSize(WebhookFields.MAX_REPOSITORIES);
        assertThatThrownBy(() -> WebhookFields.filter(EventFilter.ALL, null, ids.add(0)))
                .hasMessageContaining("repository_ids must be an array of 1 to 1000");
    }
}

package dev.holdfast.feature.notes;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.platform.errors.Input;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The kinds of thing that a note can comment on. The kind decides which sharding key the note has. */
public enum NoteableType {
    MERGE_REQUEST(ShardingKey.PROJECT_ID),
    PULL_REQUEST(ShardingKey.PROJECT_ID),
    ISSUE(ShardingKey.PROJECT_ID),
    COMMIT(ShardingKey.PROJECT_ID),
    PROJECT_SNIPPET(ShardingKey.PROJECT_ID),
    WIKI_PAGE(ShardingKey.PROJECT_ID),
    EPIC(ShardingKey.NAMESPACE_ID),
    GROUP_ISSUE(ShardingKey.NAMESPACE_ID),
    GROUP_WIKI_PAGE(ShardingKey.NAMESPACE_ID),
    PERSONAL_SNIPPET(ShardingKey.ORGANIZATION_ID);

    /** In lower case, each constant is the name of a column and of a JSON field. */
    enum ShardingKey {
        PROJECT_ID,
        NAMESPACE_ID,
        ORGANIZATION_ID
    }

    private final ShardingKey key;

    NoteableType(ShardingKey key) {
        this.key = key;
    }

    String keyName() {
        return EnumLabels.of(key);
    }

    /** The ID as it is stored. A commit's ID is its SHA, which may be sent in upper or lower case. */
    String storedId(String id) {
        return this == COMMIT ? id.strip().toLowerCase(Locale.ROOT) : id;
    }

    /** Picks the sharding key that this type uses, and checks its value. */
    @Nullable
    Long pickKey(@Nullable Long projectId, @Nullable Long namespaceId, @Nullable Long organizationId) {
        Long value = switch (key) {
            case PROJECT_ID -> projectId;
            case NAMESPACE_ID -> namespaceId;
            case ORGANIZATION_ID -> organizationId;
        };
        if (value != null && value < 0) {
            throw Input.invalid(keyName(), "must not be negative");
        }
        return value;
    }

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}

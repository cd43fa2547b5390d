package dev.holdfast.feature.notes;

import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.store.catalog.Repository;
import java.util.UUID;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** The body of {@code POST /notes}. */
public record NewNote(
        @Schema(required = true) @Nullable NewNoteable noteable,
        @Nullable Long projectId,
        @Nullable Long namespaceId,
        @Nullable Long organizationId,
        @Schema(required = true) @Nullable String author,
        @Schema(required = true) @Nullable String body,

        @Schema(description = "The discussion to join. Without it, the note begins a new one.") @Nullable
        ForeignId discussionId,

        @Nullable NewPosition position) {
    private static final int MAX_AUTHOR_BYTES = 255;
    private static final int MAX_BODY_BYTES = 1 << 20;
    private static final int MAX_PATH_BYTES = 4096;

    public record NewNoteable(
            @Schema(required = true) @Nullable NoteableType type,
            @Schema(required = true) @Nullable ForeignId id) {
        Noteable check() {
            NoteableType kind = Input.required("noteable.type", type);
            String text = Input.required("noteable.id", id).text("noteable.id");
            return new Noteable(kind, kind.storedId(text));
        }
    }

    public record NewPosition(
            @Schema(required = true) @Nullable Long repositoryId,
            @Nullable String baseSha,
            @Nullable String startSha,
            @Schema(required = true) @Nullable String headSha,
            @Nullable String path,
            @Nullable Integer line,
            @Nullable String oldPath,
            @Nullable Integer oldLine) {
        Position check(Caller caller) {
            if (path == null && oldPath == null && (line != null || oldLine != null)) {
                throw Input.invalid("position.path", "is required with a line");
            }
            return new Position(
                    Repository.visibleTo(caller, Input.required("position.repository_id", repositoryId)),
                    Input.optionalSha("position.base_sha", baseSha),
                    Input.optionalSha("position.start_sha", startSha),
                    Input.sha("position.head_sha", headSha),
                    path == null ? null : Input.text("position.path", path, MAX_PATH_BYTES),
                    lineNumber("position.line", line),
                    oldPath == null ? null : Input.text("position.old_path", oldPath, MAX_PATH_BYTES),
                    lineNumber("position.old_line", oldLine));
        }

        private static @Nullable Integer lineNumber(String field, @Nullable Integer number) {
            return number == null ? null : (int) Input.between(field, number, 1, Integer.MAX_VALUE);
        }
    }

    public NoteDraft check(Caller caller) {
        Noteable subject = Input.required("noteable", noteable).check();
        NoteableType type = subject.type();
        Long key = type.pickKey(projectId, namespaceId, organizationId);
        if (key == null) {
            throw Input.invalid(type.keyName(), "is required when noteable.type is " + type.label());
        }
        if (position == null && caller.repositoryIds() != null) {
            throw ErrorCode.FORBIDDEN.because(
                    "A token that is limited to some repositories can only write notes with a position in one of them.");
        }
        return new NoteDraft(
                subject,
                key,
                Input.line("author", author, MAX_AUTHOR_BYTES),
                checkBody(body),
                discussionId == null ? UUID.randomUUID().toString() : discussionId.text("discussion_id"),
                position == null ? null : position.check(caller),
                NoteDraft.History.resolvedAt(null));
    }

    static String checkBody(@Nullable String body) {
        return Input.text("body", body, MAX_BODY_BYTES);
    }
}

package dev.holdfast.feature.editing;

import dev.holdfast.model.Sha;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.feature.history.TreePath;
import java.util.Objects;
import java.util.Base64;
import java.util.regex.Pattern;
import org.eclipse.jgit.lib.FileMode;
import static java.nio.charset.StandardCharsets.UTF_8;

/** One change to a file, as a request gives it. */
@Schema(name = "FileAction")
public record FileActionInput(
        @Schema(required = true, enumeration = {"put", "move", "delete"}) @Nullable String action,

        @Schema(description = "From the root, such as `docs/a.txt`. A move or a delete may name a directory.")
        @Nullable String path,

        @Schema(description = "Instead of `path`: its exact bytes, percent-encoded.") @Nullable String encodedPath,
        @Schema(description = "What a move takes away.") @Nullable String from,
        @Schema(description = "Instead of `from`: its exact bytes, percent-encoded.") @Nullable String encodedFrom,

        @Schema(description = "What a put stores, exactly as it is sent. For a symbolic link, its target.")
        @Nullable String content,

        @Schema(description = "Of `content`: `text`, the default, or `base64`.") @Nullable String encoding,

        @Schema(description = "Instead of `content`: a stored blob. With the mode `160000`, the submodule's commit.")
        @Nullable String blobSha,

        @Schema(description = "`100644`, `100755`, `120000` or `160000`. If left out, a file keeps its mode, and a new one gets `100644`.")
        @Nullable String mode) {

    private static final Pattern WHITE_SPACE = Pattern.compile("\\s+");

    private enum Encoding {
        TEXT,
        BASE64
    }

    /** @param prefix what precedes a field's name in an error, such as {@code actions[3].} */
    FileAction check(String prefix) {
        FileAction.Kind kind = Input.constant(prefix + "action", Input.required(prefix + "action", action), FileAction.Kind.class);
        TreePath target = PathInput.parse(prefix, "path", path, encodedPath);
        if (kind != FileAction.Kind.DELETE) {
            PathInput.requireSafe(prefix + (path == null ? "encoded_path" : "path"), target);
        }
        if (kind != FileAction.Kind.MOVE) {
            requireAbsent(prefix + "from", from, "a move");
            requireAbsent(prefix + "encoded_from", encodedFrom, "a move");
        }
        if (kind == FileAction.Kind.PUT) {
            return put(prefix, target);
        }
        requireAbsent(prefix + "content", content, "a put");
        requireAbsent(prefix + "encoding", encoding, "a put");
        requireAbsent(prefix + "blob_sha", blobSha, "a put");
        requireAbsent(prefix + "mode", mode, "a put");
        TreePath source = kind == FileAction.Kind.MOVE ? PathInput.parse(prefix, "from", from, encodedFrom) : null;
        if (target.equals(source)) {
            throw Input.invalid(prefix + "path", "must differ from the path that is moved");
        }
        return new FileAction(kind, target, source, null, null, null);
    }

    private FileAction put(String prefix, TreePath target) {
        Integer bits = mode == null ? null : parseMode(prefix + "mode", mode);
        Sha object = blobSha == null ? null : Input.sha(prefix + "blob_sha", blobSha);
        Encoding chosen = encoding == null ? Encoding.TEXT : Input.constant(prefix + "encoding", encoding, Encoding.class);
        if (content != null && object != null) {
            throw Input.invalid(prefix + "blob_sha", "cannot be given together with content");
        }
        if (content == null && object == null && bits == null) {
            throw Input.invalid(prefix + "content", "is required, unless blob_sha or mode is given");
        }
        if (Objects.equals(bits, FileMode.TYPE_GITLINK) && (object == null || object.hex().equals(Sha.ZERO))) {
            throw Input.invalid(prefix + "blob_sha", "must give the submodule's commit, since the mode is 160000");
        }
        String base64 = content == null ? null : Base64.getEncoder().encodeToString(decode(prefix + "content", content, chosen));
        return new FileAction(FileAction.Kind.PUT, target, null, base64, object, bits);
    }

    private static int parseMode(String field, String text) {
        return switch (text.strip()) {
            case "100644", "100755", "120000", "160000" -> Integer.parseInt(text.strip(), 8);
            default -> throw Input.invalid(field, "must be one of 100644, 100755, 120000, 160000");
        };
    }

    /** Base64 may be broken into lines, as the command {@code base64} prints it. */
    private static byte[] decode(String field, String content, Encoding encoding) {
        if (encoding == Encoding.BASE64) {
            try {
                return Base64.getDecoder().decode(WHITE_SPACE.matcher(content).replaceAll(""));
            } catch (IllegalArgumentException e) {
                throw Input.invalid(field, "must be Base64, since that is its encoding");
            }
        }
        if (!UTF_8.newEncoder().canEncode(content)) {
            throw Input.invalid(field, "has half of a surrogate pair, which UTF-8 cannot store. Send it as base64");
        }
        return content.getBytes(UTF_8);
    }

    private static void requireAbsent(String field, @Nullable String value, String action) {
        if (value != null) {
            throw Input.invalid(field, "is only for " + action);
        }
    }
}

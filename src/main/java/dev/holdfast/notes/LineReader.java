package dev.holdfast.notes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.JsonFailures;
import dev.holdfast.problem.Problem;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Optional;

/** Reads one line of an import. */
@Singleton
class LineReader {
    private static final String BYTE_ORDER_MARK = "\uFEFF";

    private final ObjectMapper json;

    LineReader(ObjectMapper json) {
        this.json = json;
    }

    /** Empty for a blank line. Throws a {@link Problem} for a bad one. */
    Optional<ImportedNote> read(Lines.Line line) {
        String text = text(line);
        if (text.isBlank()) {
            return Optional.empty();
        }
        if (!text.stripLeading().startsWith("{")) {
            throw bad("must be one JSON object");
        }
        try {
            return Optional.of(json.treeToValue(tree(text), ImportedNote.class));
        } catch (IOException e) {
            throw JsonFailures.name(e);
        }
    }

    /** Syntax is checked apart, as {@link JsonFailures} would call the whole line {@code body}, which is a field of a note. */
    private JsonNode tree(String text) {
        try {
            return json.readTree(text);
        } catch (JsonParseException e) {
            throw bad("is not valid JSON, or repeats a field, at column "
                    + e.getLocation().getColumnNr());
        } catch (IOException e) {
            throw bad("must be one JSON object, with nothing after it");
        }
    }

    private static String text(Lines.Line line) {
        Buffer bytes = line.bytes();
        if (bytes == null) {
            throw bad("must be at most 4 MiB");
        }
        try {
            String text =
                    UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes.getBytes())).toString();
            return text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text;
        } catch (CharacterCodingException e) {
            throw bad("must be UTF-8");
        }
    }

    private static Problem bad(String complaint) {
        return ErrorCode.INVALID_ARGUMENT.because("The line " + complaint + ".");
    }
}

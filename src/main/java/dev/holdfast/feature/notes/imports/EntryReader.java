package dev.holdfast.feature.notes.imports;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.JsonFailures;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Optional;

/** Parses one entry of an import as a note. */
@Singleton
class EntryReader {
    private static final String BYTE_ORDER_MARK = "\uFEFF";

    private final ObjectMapper json;

    /** This reader keeps a number's digits as they were written, which {@link ExportSpellings} needs. */
    private final ObjectReader trees;

    EntryReader(ObjectMapper json) {
        this.json = json;
        this.trees = json.reader()
                .with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                .without(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES);
    }

    /** Empty for a blank line. Throws a {@link Problem} for a bad entry. */
    Optional<ImportedNote> read(ImportEntry entry) {
        String text = text(entry);
        if (text.isBlank()) {
            return Optional.empty();
        }
        if (!text.stripLeading().startsWith("{") || !(tree(entry, text) instanceof ObjectNode note)) {
            throw bad(entry, "must be one JSON object");
        }
        ExportSpellings.normalize(note);
        try {
            return Optional.of(json.treeToValue(note, ImportedNote.class));
        } catch (IOException e) {
            throw JsonFailures.name(e);
        }
    }

    /** Syntax errors are named here, because {@link JsonFailures} would call the whole entry {@code body}, which is a note's field. */
    private JsonNode tree(ImportEntry entry, String text) {
        try {
            return trees.readTree(text);
        } catch (JsonParseException e) {
            JsonLocation at = e.getLocation();
            String line = entry.place().item() == null ? "" : " of its line " + at.getLineNr();
            throw bad(entry, "is not valid JSON, or repeats a field, at column " + at.getColumnNr() + line);
        } catch (IOException e) {
            throw bad(entry, "must be one JSON object, with nothing after it");
        } catch (NumberFormatException e) {
            throw bad(entry, "has a number that is out of range");
        }
    }

    private static String text(ImportEntry entry) {
        Buffer bytes = entry.bytes();
        if (bytes == null) {
            throw bad(entry, "must be at most 4 MiB");
        }
        try {
            String text =
                    UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes.getBytes())).toString();
            return text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text;
        } catch (CharacterCodingException e) {
            throw bad(entry, "must be UTF-8");
        }
    }

    private static Problem bad(ImportEntry entry, String complaint) {
        return ErrorCode.INVALID_ARGUMENT.because(
                (entry.place().item() == null ? "The line " : "The item ") + complaint + ".");
    }
}

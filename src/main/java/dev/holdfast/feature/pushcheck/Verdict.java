package dev.holdfast.feature.pushcheck;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.platform.errors.Excerpt;
import dev.holdfast.platform.outbound.Reply;
import java.io.IOException;
import java.util.regex.Pattern;

/**
 * What the push check's reply means. Only a clear yes allows a write.
 *
 * @param detail the check's message if it refused, or what went wrong if it failed. It is one line, and may be empty
 */
record Verdict(Outcome outcome, String detail) {
    private static final int MAX_MESSAGE = 1000;

    /** What would break a line, steer a terminal or reorder the text around it, and halves of characters. */
    private static final Pattern NOT_TEXT =
            Pattern.compile("[\\p{Cc}\\p{Cs}\\p{Zl}\\p{Zp}\\u202A-\\u202E\\u2066-\\u2069]+");

    enum Outcome {
        ALLOWED,
        REFUSED,
        FAILED;

        String label() {
            return EnumLabels.of(this);
        }
    }

    static Verdict of(Reply reply, ObjectMapper json) {
        if (!(reply instanceof Reply.Answered answer)) {
            return new Verdict(Outcome.FAILED, ((Reply.Failed) reply).reason());
        }
        if (answer.status() != 200) {
            String redirect = answer.status() / 100 == 3 ? ", and no redirect is followed" : "";
            return new Verdict(
                    Outcome.FAILED, "answered with the status " + answer.status() + " instead of 200" + redirect);
        }
        try {
            return of(json.readTree(answer.body().getBytes()));
        } catch (IOException e) {
            return malformed();
        }
    }

    /** Words that follow the name of a refused ref. */
    String reason() {
        if (outcome == Outcome.FAILED) {
            return "was refused, because the push check " + detail;
        }
        return "was refused by the push check" + (detail.isEmpty() ? "" : ": \"" + detail + "\"");
    }

    Verdict withoutMessage() {
        return outcome == Outcome.REFUSED ? new Verdict(outcome, "") : this;
    }

    private static Verdict of(JsonNode answer) {
        JsonNode allow = answer.path("allow");
        JsonNode message = answer.path("message");
        if (!allow.isBoolean() || (answer.hasNonNull("message") && !message.isTextual())) {
            return malformed();
        }
        String line = NOT_TEXT.matcher(message.asText("")).replaceAll(" ").strip();
        return new Verdict(allow.booleanValue() ? Outcome.ALLOWED : Outcome.REFUSED, Excerpt.of(line, MAX_MESSAGE));
    }

    private static Verdict malformed() {
        return new Verdict(
                Outcome.FAILED, "did not answer with a JSON object of a boolean allow and an optional text message");
    }
}

package dev.holdfast.platform.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.platform.errors.Input;
import io.vertx.ext.web.RoutingContext;
import java.net.URLDecoder;
import java.util.Arrays;
import java.util.Objects;
import java.util.regex.Pattern;

/** Checks that refuse a URL which would be read as something other than what its sender meant. */
final class UrlChecks {
    private static final Pattern BAD_ESCAPE = Pattern.compile("%(?!\\p{XDigit}{2})");
    private static final String PUNCTUATION = "_%/?:@!$&'()*+,;=.~[]-";

    private UrlChecks() {}

    static void check(RoutingContext context) {
        String path = Objects.toString(context.request().path(), "");
        checkEscapes("path", path);
        if (!path.startsWith("/") || path.contains("[") || path.contains("]")) {
            throw Input.invalid("path", "must start with a slash, and have its brackets percent-encoded");
        }
        String query = context.request().query();
        if (query != null) {
            for (String pair : query.split("&", -1)) {
                String name = pair.split("=", 2)[0];
                checkParameter("query", name);
                checkParameter(name, pair);
            }
        }
    }

    private static void checkEscapes(String field, String text) {
        if (text.contains("%") && BAD_ESCAPE.matcher(text).find()) {
            throw Input.invalid(field, "has a % that starts no escape. Write it as %25");
        }
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c > '~' || (!Character.isLetterOrDigit(c) && PUNCTUATION.indexOf(c) < 0)) {
                throw Input.invalid(field, "has characters that must be percent-encoded, as curl's --url-query does");
            }
        }
    }

    private static void checkParameter(String field, String text) {
        checkEscapes(field, text);
        if (text.contains(";")) {
            // Vert.x would end the value at the semicolon, so the call would act on a shorter value than was meant.
            throw Input.invalid(field, "has a semicolon. Write it as %3B");
        }
        if (text.contains("%")) {
            byte[] bytes = URLDecoder.decode(text, ISO_8859_1).getBytes(ISO_8859_1);
            // A file's path in Git is bytes in no known encoding.
            boolean readable = field.equals("path") || Arrays.equals(bytes, new String(bytes, UTF_8).getBytes(UTF_8));
            if (text.contains("%00") || !readable) {
                throw Input.invalid(field, "must be percent-encoded UTF-8 without NUL");
            }
        }
    }
}

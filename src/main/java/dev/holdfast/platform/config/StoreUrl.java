package dev.holdfast.platform.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URL;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a PostgreSQL or Redis URL. {@code java.net.URI} will not do: it knows no list of hosts and no host with an
 * underscore, and it quotes the whole URL, password included, in its errors.
 *
 * @param path what follows the first slash: a database's name or number
 */
public record StoreUrl(
        String scheme,
        String user,
        Secret password,
        List<Address> addresses,
        String path,
        Map<String, String> parameters) {

    private static final Pattern URL =
            Pattern.compile("([A-Za-z-]+)://(?:([^:/?#]*)(?::([^/?#]*))?@)?([^@/?#]+)(?:/([^?#@]*))?(?:\\?([^#]*))?");
    private static final Pattern ADDRESS = Pattern.compile("([\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(\\d{1,5}))?");

    /** Where a server listens. */
    public record Address(String host, int port) {
        @Override
        public String toString() {
            return host + ":" + port;
        }
    }

    /** Refuses a bad URL with an {@link IllegalArgumentException} whose message holds no part of the URL. */
    public static StoreUrl parse(Secret url, int defaultPort) {
        Matcher parts = URL.matcher(url.reveal());
        if (!parts.matches()) {
            throw new IllegalArgumentException("is not such a URL; write / ? # in a password as %2F %3F %23");
        }
        return new StoreUrl(
                parts.group(1).toLowerCase(Locale.ROOT),
                decode(parts.group(2)),
                new Secret(decode(parts.group(3))),
                Arrays.stream(parts.group(4).split(",", -1))
                        .map(text -> address(text, defaultPort))
                        .toList(),
                decode(parts.group(5)),
                parameters(parts.group(6)));
    }

    /** The file that a parameter names, if it is given. */
    public Optional<Path> file(String parameter) {
        Optional<Path> file = Optional.ofNullable(parameters.get(parameter)).map(Path::of);
        if (file.isPresent() && !(Files.isRegularFile(file.get()) && Files.isReadable(file.get()))) {
            throw new IllegalArgumentException("has a " + parameter + " that is not a readable file");
        }
        return file;
    }

    /** Refuses an unknown parameter. Ignoring it would be unsafe, because it might be the one that asks for TLS. */
    public void allowOnly(String... known) {
        if (!List.of(known).containsAll(parameters.keySet())) {
            throw new IllegalArgumentException("has a parameter other than " + String.join(", ", known));
        }
    }

    private static Address address(String text, int defaultPort) {
        Matcher parts = ADDRESS.matcher(text);
        if (parts.matches()) {
            int port = parts.group(2) == null ? defaultPort : Integer.parseInt(parts.group(2));
            if (port >= 1 && port <= 65_535) {
                return new Address(parts.group(1), port);
            }
        }
        throw new IllegalArgumentException("has a bad host or port");
    }

    private static Map<String, String> parameters(@Nullable String query) {
        Map<String, String> parameters = new HashMap<>();
        if (query != null && !query.isEmpty()) {
            for (String pair : query.split("&", -1)) {
                String[] halves = pair.split("=", 2);
                parameters.put(decode(halves[0]), halves.length > 1 ? decode(halves[1]) : "");
            }
        }
        return parameters;
    }

    private static String decode(@Nullable String text) {
        try {
            // URLDecoder reads a plus as a space, but generated passwords often contain real ones.
            return text == null ? "" : URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("has a % that starts no escape; write it as %25");
        }
    }

    @Override
    public String toString() {
        return scheme + "://" + addresses + "/" + path;
    }
}

package dev.holdfast.feature.imports;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Excerpt;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.outbound.Destinations;
import dev.holdfast.platform.outbound.UserInfo;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLDecoder;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a repository is imported from. The <i>credentials</i> are the user's name, the password and the query, any of which may hold a
 * token. Only {@link #reveal} and the URLs of requests have them. Nothing here touches the network.
 */
final class SourceUrl {
    private static final String REFS = "/info/refs";
    private static final String SERVICE = "service=git-upload-pack";
    private static final int MAX_CREDENTIAL_BYTES = 4096;
    private static final int MAX_QUOTE = 300;

    private final URL url;

    private SourceUrl(URL url) {
        this.url = url;
    }

    /** Checks what a client sent. A name or a password that is given takes the place of the one in the URL. */
    static SourceUrl parse(@Nullable String text, @Nullable String username, @Nullable String password) {
        URL url = Destinations.parse("url", Input.required("url", text));
        // In alice:12/34@host, the name and the start of the password pass for a host and a port, and the rest for a
        // path.
        if (url.getAuthority().contains(":") && (url.getFile() + url.getRef()).contains("@")) {
            throw Input.invalid(
                    "url",
                    "has an @ after what may be the start of a password. Send a password in the field"
                            + " password, and write any other @ as %40");
        }
        UserInfo inUrl = userInfo(url);
        UserInfo user = new UserInfo(
                credential("username", username, inUrl.username()), credential("password", password, inUrl.password()));
        if (user.username().contains(":")) {
            throw Input.invalid("username", "must not have a colon");
        }
        return of(url, user, url.getPath().replaceFirst("/+$", ""), parameters(url));
    }

    /** The reverse of {@link #reveal}. */
    static SourceUrl stored(String revealed) {
        return new SourceUrl(toUrl(revealed));
    }

    String reveal() {
        return url.toString();
    }

    boolean hasCredentials() {
        return !reveal().equals(toString());
    }

    URL refs() {
        List<String> query =
                Stream.concat(Stream.of(SERVICE), parameters(url).stream()).toList();
        return of(url, userInfo(url), url.getPath() + REFS, query).url;
    }

    URL uploadPack() {
        return of(url, userInfo(url), url.getPath() + "/git-upload-pack", parameters(url)).url;
    }

    /** Where the repository is, if the request for its {@link #refs} was sent on to {@code location}. Fails if that is not allowed. */
    SourceUrl redirectedTo(String location) {
        URL to = resolve(location);
        if (!Destinations.allowsRedirect(url, to)) {
            throw Cause.REFUSED.because("The source redirects to " + quote(to.getProtocol() + "://" + to.getHost())
                    + ", and Holdfast follows no redirect to another host, nor from https to http."
                    + " Import from the URL that it leads to.");
        }
        if (!to.getPath().endsWith(REFS)) {
            throw Cause.REFUSED.because("The source redirects to a page that is not a Git repository, perhaps to sign"
                    + " in. Check the URL and the credentials.");
        }
        String path = to.getPath().substring(0, to.getPath().length() - REFS.length());
        return Destinations.sameOrigin(url, to)
                ? of(to, userInfo(url), path, parameters(url))
                : of(to, new UserInfo("", ""), path, List.of());
    }

    /** Makes what the source said fit for an error: one short line, without the credentials in any form in which they were sent. */
    String quote(String text) {
        String secrets = secrets()
                .filter(secret -> !secret.isEmpty())
                .sorted(Comparator.comparing(String::length).reversed())
                .map(Pattern::quote)
                .collect(Collectors.joining("|"));
        String scrubbed = secrets.isEmpty() ? text : text.replaceAll("(?i)" + secrets, "***");
        return Excerpt.of(scrubbed.replaceAll("[\\p{Cc}\\p{Cf}\\s]+", " ").strip(), MAX_QUOTE);
    }

    /** The URL without its credentials. */
    @Override
    public String toString() {
        return url.getProtocol() + "://" + hostAndPort(url) + url.getPath();
    }

    private Stream<String> secrets() {
        Stream<String> inQuery = parameters(url).stream().map(pair -> pair.substring(pair.indexOf('=') + 1));
        Stream<String> inUser = Stream.ofNullable(url.getUserInfo()).flatMap(both -> Stream.of(both.split(":", 2)));
        Stream<String> basic = Stream.ofNullable(url.getUserInfo())
                .map(both -> UserInfo.parse(both).basic().replace("=", ""));
        return Stream.concat(Stream.concat(inQuery, inUser), basic)
                .flatMap(sent -> Stream.of(sent, UserInfo.decode(sent), URLDecoder.decode(sent, UTF_8)));
    }

    private URL resolve(String location) {
        try {
            return Destinations.parse("location", new URL(toUrl(this + REFS), location).toString());
        } catch (MalformedURLException | Problem e) {
            throw Cause.REFUSED.because("The source redirects to something that is not an http or https URL.");
        }
    }

    private static SourceUrl of(URL origin, UserInfo user, String path, List<String> parameters) {
        String before = user.username().isEmpty() && user.password().isEmpty() ? "" : user.encoded() + "@";
        String query = parameters.isEmpty() ? "" : "?" + String.join("&", parameters);
        return stored(origin.getProtocol() + "://" + before + hostAndPort(origin) + path + query);
    }

    private static String credential(String field, @Nullable String given, String inUrl) {
        return given == null || given.isEmpty() ? inUrl : Input.line(field, given, MAX_CREDENTIAL_BYTES);
    }

    private static UserInfo userInfo(URL url) {
        return UserInfo.parse(Objects.toString(url.getUserInfo(), ""));
    }

    private static List<String> parameters(URL url) {
        return Stream.of(Objects.toString(url.getQuery(), "").split("&", -1))
                .filter(pair -> !pair.isEmpty())
                .toList();
    }

    private static String hostAndPort(URL url) {
        return url.getHost() + (url.getPort() < 0 ? "" : ":" + url.getPort());
    }

    private static URL toUrl(String valid) {
        try {
            return new URL(valid);
        } catch (MalformedURLException e) {
            // The exception is left out, because it may quote the credentials.
            throw new IllegalStateException("The URL of an import's source is not valid");
        }
    }
}

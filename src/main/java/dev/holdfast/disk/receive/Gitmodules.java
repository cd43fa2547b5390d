package dev.holdfast.disk.receive;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The check of a {@code .gitmodules} file, which could make a recursive clone run a command, write elsewhere or leak a password. */
final class Gitmodules {
    private static final String SECTION = "submodule.";

    /** A submodule's name is a path below {@code .git/modules}. */
    private static final Pattern BAD_NAME = Pattern.compile("^\\z|(?:^|[/\\\\])\\.\\.(?:\\z|[/\\\\])");

    private static final Pattern RELATIVE_OR_GIT = Pattern.compile("\\.\\.?[/\\\\]|git://");

    /** A relative URL that could replace the host of the parent repository's URL, against which it is resolved. */
    private static final Pattern CLIMBS_TO_HOST =
            Pattern.compile("(?:\\.[/\\\\])*+\\.\\.[/\\\\](?:\\.\\.?[/\\\\])*+[:/]");

    /** Matches URLs that Git passes to curl. The part that curl gets begins where the match ends. */
    private static final Pattern FOR_CURL = Pattern.compile("(?:https?|ftps?)::|(?=(?:https?|ftps?)://)");

    private static final Pattern SCHEME_AND_HOST = Pattern.compile("[^:]++://(?:[^/?#@]*+@)?+[^/?#:]");

    /** A line feed in a URL would add a line to Git's request to a credential helper. */
    private static final Pattern LINE_FEED = Pattern.compile("\n|%0[aA]");

    private Gitmodules() {}

    /** Describes the first danger, ending with {@code git fsck}'s name for it. Nothing is quoted, since a URL may hold a password. */
    static Optional<String> danger(byte[] content) {
        ConfigParser parser = new ConfigParser(content);
        String checkedSection = "";
        for (Optional<ConfigParser.Setting> next = parser.next(); next.isPresent(); next = parser.next()) {
            ConfigParser.Setting setting = next.get();
            if (!setting.section().startsWith(SECTION)) {
                continue;
            }
            if (!setting.section().equals(checkedSection)
                    && BAD_NAME.matcher(setting.section().substring(SECTION.length()))
                            .find()) {
                return Optional.of("has a submodule whose name is empty or has '..' as a part (gitmodulesName)");
            }
            checkedSection = setting.section();
            String key = setting.key();
            String value = setting.value();
            if (key.equals("url") && isDangerousUrl(value)) {
                return Optional.of("has a URL that begins with '-', has a line feed or names no host (gitmodulesUrl)");
            }
            if (key.equals("path") && value.startsWith("-")) {
                return Optional.of("has a path that begins with '-' (gitmodulesPath)");
            }
            if (key.equals("update") && value.startsWith("!")) {
                return Optional.of("has a command as its update setting (gitmodulesUpdate)");
            }
        }
        return Optional.empty();
    }

    private static boolean isDangerousUrl(String url) {
        if (RELATIVE_OR_GIT.matcher(url).lookingAt()) {
            return LINE_FEED.matcher(url).find() || CLIMBS_TO_HOST.matcher(url).lookingAt();
        }
        Matcher forCurl = FOR_CURL.matcher(url);
        if (forCurl.lookingAt()) {
            return LINE_FEED.matcher(url).find()
                    || !SCHEME_AND_HOST.matcher(url.substring(forCurl.end())).lookingAt();
        }
        return url.startsWith("-");
    }
}

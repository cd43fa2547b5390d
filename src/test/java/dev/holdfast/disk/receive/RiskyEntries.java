package dev.holdfast.disk.receive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Locale;
import java.util.Random;

/**
 * Seeded names and files on both sides of what {@code git fsck} refuses, with one char for each byte. It leaves out the inputs on which
 * versions or builds of Git disagree, such as a URL with a bad port, or a byte order mark.
 */
final class RiskyEntries {
    private final Random random;

    RiskyEntries(Random random) {
        this.random = random;
    }

    String dotGit() {
        return respell(
                pick(".git", ".git", ".git", "git~1", "git~1", "git~2", "git", ".gitx", "..git", "aux", "con.txt"));
    }

    String gitmodulesName() {
        return respell(pick(".gitmodules", ".gitmodules", ".gitmodules", ".gitmodule", shortName("gitmod", "gi7eba")));
    }

    String gitattributesName() {
        return respell(pick(".gitattributes", ".gitattributes", ".gitignore", shortName("gitatt", "gi7d29")));
    }

    String gitattributes() {
        return pick("", "*.c text\n", "\0", "\r\n")
                + "a".repeat(2046 + random.nextInt(4))
                + pick("", "\n", "\r\n", "\n*.h text");
    }

    String gitmodules() {
        StringBuilder text = new StringBuilder();
        for (int sections = 1 + random.nextInt(2); sections > 0; sections--) {
            text.append(rarely("", "# a comment\n", "; [submodule \"..\"]\n", "key\n", "?\n", "\r\n \t"));
            text.append(header()).append(rarely("\n", "\r\n", " ", "", " # a comment\n"));
            for (int settings = random.nextInt(3); settings >= 0; settings--) {
                text.append(setting());
            }
        }
        return text.toString();
    }

    String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private String rarely(String usual, String... others) {
        return random.nextInt(5) == 0 ? pick(others) : usual;
    }

    private String shortName(String letters, String hashed) {
        int length = random.nextInt(7);
        return pick(
                letters + "~" + random.nextInt(6),
                hashed.substring(0, length) + "~" + rarely("1", "0", "9", "x") + "0".repeat(6 - length)
                        + rarely("", "0"));
    }

    private String respell(String name) {
        StringBuilder spelled = new StringBuilder();
        boolean withInvisible = random.nextInt(4) == 0;
        for (int i = 0; i < name.length(); i++) {
            String letter = name.substring(i, i + 1);
            spelled.append(withInvisible ? rarely("", invisible(), invisible()) : "");
            spelled.append(rarely(letter, letter.toUpperCase(Locale.ROOT)));
        }
        String ending = random.nextBoolean()
                ? ""
                : pick(
                        ".",
                        " ",
                        ". .",
                        "..",
                        "::$INDEX_ALLOCATION",
                        " :stream",
                        "\\x",
                        ".x",
                        "x",
                        "\u00ff",
                        invisible());
        return rarely("", "dir\\", "a\\b\\", "\\", " ", "x") + spelled + ending;
    }

    /** The last three are not ignored by HFS+. */
    private String invisible() {
        String character = pick(
                "\u200c", "\u200f", "\u202a", "\u202e", "\u206a", "\u206f", "\ufeff", "\u200b", "\u2069", "\u00e9");
        return new String(character.getBytes(UTF_8), ISO_8859_1);
    }

    private String header() {
        String name =
                rarely("lib", "", "..", "../x", "a/../b", "a\\\\..", "a..b", "...", ".\\.", "a.b", "x.url\0", "a\\\"b");
        return rarely(
                "[submodule \"" + name + "\"]",
                "[SubModule\t \"" + name + "\"]",
                "[submodule." + name + "]",
                "[submodule.a \"/" + name + "\"]",
                "[submodule \"" + name + "\" ]",
                "[submodules \"" + name + "\"]",
                "[submodule]");
    }

    private String setting() {
        String key = pick("url", "url", "url", "path", "update", "branch");
        String value = key.equals("url") ? url() : rarely("lib", "-x", "!sh", "a-b", "none", "");
        String written = rarely(
                value,
                "\"" + value + "\"",
                "\"\"" + value,
                "\" \"" + value,
                "\\\n" + value,
                "\"" + value,
                "\\q" + value,
                "\0" + value);
        return rarely("\t", "", "#")
                + rarely(key, key.toUpperCase(Locale.ROOT), key + "s", key + "_")
                + rarely(" = ", "=", "\t=\t", " ", " =\r ")
                + written
                + rarely("\n", "\r\n", " ; %0a\n", "  \n", "");
    }

    private String url() {
        String start = pick(
                "https://example.invalid/",
                "http://user:word@example.invalid/",
                "ftp://example.invalid/",
                "git://example.invalid/",
                "ssh://example.invalid/",
                "git@example.invalid:",
                "https::https://example.invalid/",
                "../",
                "./",
                rarely("../../", "../../:", "..//", "./..//", ".//", "..\\\\:", "../x//"),
                pick(
                        "-",
                        "--upload-pack=",
                        "https:///",
                        "https://user@/",
                        "http::example.invalid/",
                        "ftps::://",
                        "HTTPS:///"));
        return start + rarely("lib.git", "a%0ab", "a%0Ab", "a\\nb", "a%0db", "a%250a", "-x");
    }
}

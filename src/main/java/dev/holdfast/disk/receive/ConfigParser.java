package dev.holdfast.disk.receive;

import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A parser for Git's config syntax. It returns one setting at a time, and maps each byte to one character. Not thread-safe.
 *
 * <p>JGit's parser is not safe for a security check. It returns nothing of a file with a syntax error, while Git acts on the settings
 * before the error. It also reads some sections and values differently from Git.
 */
final class ConfigParser {
    private static final int END = -1;

    private final byte[] text;
    private int position;
    private String section = "";

    /** Set if the section's name contains a NUL. Git then sees this key for every setting of the section, instead of their own keys. */
    private @Nullable String keyBeforeNul;

    /**
     * One setting. All settings of a section share one string for the section's name, which may be megabytes long.
     *
     * @param section such as {@code submodule.lib}, for the header {@code [submodule "lib"]}
     * @param value empty for a setting that is only a key
     */
    record Setting(String section, String key, String value) {}

    private static final class SyntaxError extends Exception {}

    ConfigParser(byte[] text) {
        this.text = text;
        boolean byteOrderMark =
                text.length >= 3 && text[0] == (byte) 0xef && text[1] == (byte) 0xbb && text[2] == (byte) 0xbf;
        this.position = byteOrderMark ? 3 : 0;
    }

    /** Returns the next setting, or empty at the end of the file or at its first syntax error. */
    Optional<Setting> next() {
        try {
            while (peek() != END) {
                if (isLetter(peek())) {
                    return Optional.of(setting());
                }
                int c = take();
                if (c == '[') {
                    enterSection(sectionHeader());
                } else if (c == '#' || c == ';') {
                    skipLine();
                } else {
                    require(c == '\n' || isBlank(c));
                }
            }
        } catch (SyntaxError e) {
            position = text.length;
        }
        return Optional.empty();
    }

    /** Reads {@code name]}, {@code name.subsection]} or {@code name "subsection"]}. */
    private String sectionHeader() throws SyntaxError {
        StringBuilder name = new StringBuilder(word(true));
        if (isBlank(peek())) {
            while (isBlank(peek())) {
                take();
            }
            require(take() == '"');
            name.append('.');
            for (int c = take(); c != '"'; c = take()) {
                int literal = c == '\\' ? take() : c;
                require(!endsLine(literal));
                name.append((char) literal);
            }
        }
        require(take() == ']' && !name.isEmpty());
        return name.toString();
    }

    /** Git joins the section's name and the key with a dot. Later it cuts the result at any NUL, and splits it at the last dot. */
    private void enterSection(String name) {
        String seen = beforeNul(name);
        int dot = seen.lastIndexOf('.');
        boolean cut = seen.length() < name.length();
        section = cut ? seen.substring(0, dot) : name;
        keyBeforeNul = cut ? seen.substring(dot + 1) : null;
    }

    private Setting setting() throws SyntaxError {
        String key = word(false);
        int c = take();
        while (c == ' ' || c == '\t') {
            c = take();
        }
        require(c == '=' || endsLine(c));
        return new Setting(section, keyBeforeNul == null ? key : keyBeforeNul, c == '=' ? beforeNul(value()) : "");
    }

    private String value() throws SyntaxError {
        StringBuilder value = new StringBuilder();
        int lengthWithoutTrailingBlanks = 0;
        boolean quoted = false;
        for (int c = take(); !endsLine(c); c = take()) {
            if (!quoted && (c == '#' || c == ';')) {
                skipLine();
                break;
            }
            if (!quoted && isBlank(c)) {
                if (!value.isEmpty()) {
                    value.append((char) c);
                }
                continue;
            }
            switch (c) {
                case '"' -> quoted = !quoted;
                case '\\' -> value.append(unescape(take()));
                default -> value.append((char) c);
            }
            lengthWithoutTrailingBlanks = value.length();
        }
        require(!quoted);
        return value.substring(0, lengthWithoutTrailingBlanks);
    }

    private static String unescape(int c) throws SyntaxError {
        return switch (c) {
            // The value continues in the next line. Where C's char is signed, Git also reads 0xff as a line's end.
            case '\n', END, 0xff -> "";
            case 'n' -> "\n";
            case 't' -> "\t";
            case 'b' -> "\b";
            case '\\', '"' -> Character.toString(c);
            default -> throw new SyntaxError();
        };
    }

    private String word(boolean withDots) {
        StringBuilder word = new StringBuilder();
        for (int c = peek(); isLetter(c) || (c >= '0' && c <= '9') || c == '-' || (withDots && c == '.'); c = peek()) {
            word.append((char) take());
        }
        return word.toString().toLowerCase(Locale.ROOT);
    }

    private void skipLine() {
        while (!endsLine(peek())) {
            take();
        }
    }

    /** CR LF counts as one line feed. */
    private int peek() {
        if (position + 1 < text.length && text[position] == '\r' && text[position + 1] == '\n') {
            position++;
        }
        return position < text.length ? Byte.toUnsignedInt(text[position]) : END;
    }

    private int take() {
        int c = peek();
        position++;
        return c;
    }

    /** Git holds names and values as C strings. */
    private static String beforeNul(String text) {
        int nul = text.indexOf(0);
        return nul < 0 ? text : text.substring(0, nul);
    }

    private static boolean isLetter(int c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    }

    private static boolean isBlank(int c) {
        return c == ' ' || c == '\t' || c == '\r';
    }

    private static boolean endsLine(int c) {
        return c == '\n' || c == END;
    }

    private static void require(boolean wellFormed) throws SyntaxError {
        if (!wellFormed) {
            throw new SyntaxError();
        }
    }
}

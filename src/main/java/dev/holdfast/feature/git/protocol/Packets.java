package dev.holdfast.feature.git.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Optional;

/** Git's pkt-line framing. Text is ISO 8859-1 here, one char for each byte, so that a name which is not UTF-8 survives. */
public final class Packets {
    public static final String AGENT = "agent=holdfast";
    static final int HEADER = 4;

    // The channels of the side band.
    public static final int DATA = 1;
    public static final int MESSAGES = 2;
    static final int ERRORS = 3;

    private static final int MAX_DATA = 65515;

    private Packets() {}

    /** The next line without its newline; empty for a flush or a delimiter. */
    public static Optional<String> read(InputStream in) throws IOException {
        String header = new String(in.readNBytes(HEADER), StandardCharsets.ISO_8859_1);
        if (header.length() < HEADER || !header.chars().allMatch(HexFormat::isHexDigit)) {
            throw malformed();
        }
        int length = HexFormat.fromHexDigits(header) - HEADER;
        if (header.equals("0000") || header.equals("0001")) {
            return Optional.empty();
        }
        if (length < 0) {
            throw malformed();
        }
        String line = new String(in.readNBytes(length), StandardCharsets.ISO_8859_1);
        if (line.length() < length) {
            throw malformed();
        }
        return Optional.of(line.endsWith("\n") ? line.substring(0, length - 1) : line);
    }

    /** What does not fit in a packet is cut off. Only a message that quotes the client can be so long. */
    public static Buffer line(String wireText) {
        return packet(wireText.substring(0, Math.min(wireText.length(), MAX_DATA)) + "\n");
    }

    public static Buffer packet(String wireText) {
        return Buffer.buffer(header(wireText.length())).appendString(wireText, StandardCharsets.ISO_8859_1.name());
    }

    public static Buffer flush() {
        return Buffer.buffer("0000");
    }

    public static Buffer delimiter() {
        return Buffer.buffer("0001");
    }

    /** A packet of the side band that says nothing. */
    public static Buffer empty(int channel) {
        return Buffer.buffer(header(1)).appendByte((byte) channel);
    }

    /** Wraps bytes for one channel of the side band. */
    public static Buffer band(int channel, Buffer data) {
        Buffer packets = Buffer.buffer();
        for (int start = 0; start < data.length(); start += MAX_DATA) {
            int length = Math.min(MAX_DATA, data.length() - start);
            packets.appendString(header(length + 1)).appendByte((byte) channel).appendBuffer(data, start, length);
        }
        return packets;
    }

    public static String toWire(String text) {
        return new String(text.getBytes(UTF_8), StandardCharsets.ISO_8859_1);
    }

    /** Bytes that are not UTF-8 become U+FFFD, which {@link #toWire} does not turn back. */
    public static String fromWire(String wireText) {
        return new String(wireText.getBytes(StandardCharsets.ISO_8859_1), UTF_8);
    }

    public static Problem malformed() {
        return Input.invalid("body", "is not a request of Git's protocol");
    }

    private static String header(int dataLength) {
        return HexFormat.of().toHexDigits((short) (dataLength + HEADER));
    }
}

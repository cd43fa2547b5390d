package dev.holdfast.feature.git.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/** Git's pkt-line framing. <i>Wire text</i> has one char for each byte (ISO 8859-1), so that a name which is not UTF-8 survives. */
public final class Packets {
    public static final String AGENT = "agent=holdfast";
    static final int HEADER = 4;

    // The channels of the side band, which carries data, progress and errors in one stream.
    public static final int DATA = 1;
    public static final int MESSAGES = 2;
    static final int ERRORS = 3;

    private static final int MAX_DATA = 65515;

    private Packets() {}

    /** Reads the next line as wire text, without its newline. The result is empty for a flush or a delimiter. */
    public static Optional<String> read(InputStream in) throws IOException {
        String header = new String(in.readNBytes(HEADER), ISO_8859_1);
        if (header.length() < HEADER || !header.chars().allMatch(HexFormat::isHexDigit)) {
            throw malformed();
        }
        int length = HexFormat.fromHexDigits(header) - HEADER;
        if (header.equals("0000") || header.equals("0001")) {
            return Optional.empty();
        }
        String line = new String(in.readNBytes(Math.max(length, 0)), ISO_8859_1);
        if (line.length() != length) {
            throw malformed();
        }
        return Optional.of(line.endsWith("\n") ? line.substring(0, length - 1) : line);
    }

    /** Text that does not fit in one packet is cut off. Only a message that quotes the client can be that long. */
    public static Buffer line(String wireText) {
        return packet(wireText.substring(0, Math.min(wireText.length(), MAX_DATA)) + "\n");
    }

    public static void writeLine(OutputStream out, String text) throws IOException {
        out.write(line(toWire(text)).getBytes());
    }

    public static Buffer packet(String wireText) {
        return Buffer.buffer(header(wireText.length())).appendString(wireText, ISO_8859_1.name());
    }

    public static Buffer flush() {
        return Buffer.buffer("0000");
    }

    public static Buffer delimiter() {
        return Buffer.buffer("0001");
    }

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

    /** Joins buffers without copying them. */
    @SuppressWarnings("deprecation") // Vert.x 4 has no other way to do that.
    public static Buffer join(List<Buffer> parts) {
        return parts.size() == 1
                ? parts.get(0)
                : Buffer.buffer(Unpooled.wrappedBuffer(
                        parts.stream().map(Buffer::getByteBuf).toArray(ByteBuf[]::new)));
    }

    public static String toWire(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }

    /** Bytes that are not UTF-8 become U+FFFD, which {@link #toWire} does not turn back. */
    public static String fromWire(String wireText) {
        return new String(wireText.getBytes(ISO_8859_1), UTF_8);
    }

    public static Problem malformed() {
        return Input.invalid("body", "is not a request of Git's protocol");
    }

    private static String header(int dataLength) {
        return HexFormat.of().toHexDigits((short) (dataLength + HEADER));
    }
}

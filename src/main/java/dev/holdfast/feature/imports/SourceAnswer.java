package dev.holdfast.feature.imports;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.SubscribingInputStream;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.outbound.Download;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Optional;

/**
 * An answer of the source in Git's pkt-line framing. A read fails only with a {@link Problem}, and blocks.
 *
 * <p>JGit's {@code PacketLineIn} is of no use here, since it reads no binary packet, and guesses at a name that is not UTF-8.
 */
final class SourceAnswer implements AutoCloseable {
    private static final int HEADER = 4;

    private final Download download;
    private final SubscribingInputStream body;
    private final ImportProgress progress;

    SourceAnswer(Download download, Duration maxSilence, ImportProgress progress) {
        this.download = download;
        this.body = new SubscribingInputStream(download.body(), maxSilence);
        this.progress = progress;
    }

    /** The next packet's data, or empty for a flush. */
    Optional<byte[]> packet() {
        String header = new String(read(HEADER), ISO_8859_1);
        if (header.equals("0000")) {
            return Optional.empty();
        }
        if (!header.chars().allMatch(HexFormat::isHexDigit) || HexFormat.fromHexDigits(header) < HEADER) {
            throw malformed();
        }
        return Optional.of(read(HexFormat.fromHexDigits(header) - HEADER));
    }

    /** The next packet as text without its newline, or empty for a flush. */
    Optional<String> line() {
        return packet().map(data -> new String(data, UTF_8))
                .map(text -> text.endsWith("\n") ? text.substring(0, text.length() - 1) : text);
    }

    /** The whole body, if it is plain text of at most {@code limit} bytes. A part is never given, since it may end within a secret. */
    Optional<String> shortText(int limit) {
        if (!download.header("Content-Type").startsWith("text/plain")) {
            return Optional.empty();
        }
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        try {
            for (int next = body.read(); next >= 0 && text.size() <= limit; next = body.read()) {
                progress.heard();
                text.write(next);
            }
        } catch (IOException | Problem e) {
            return Optional.empty();
        }
        return Optional.of(text.toString(UTF_8)).filter(whole -> text.size() <= limit && !whole.isBlank());
    }

    static Problem malformed() {
        return Cause.REFUSED.because("The source's answer does not follow Git's protocol.");
    }

    @Override
    public void close() {
        body.close();
        download.close();
    }

    /** The protocol says where an answer ends. So the end of the body is a broken connection, like any other. */
    private byte[] read(int length) {
        byte[] data = new byte[length];
        for (int filled = 0; filled < length; ) {
            int count;
            try {
                count = body.read(data, filled, length - filled);
            } catch (IOException | Problem e) {
                throw brokenOff();
            }
            if (count < 0) {
                throw brokenOff();
            }
            filled += count;
            progress.heard();
        }
        return data;
    }

    private static Problem brokenOff() {
        return Cause.UNAVAILABLE.because("The source stalled, or broke off its answer.");
    }
}

package dev.holdfast.feature.imports;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.feature.git.protocol.Packets;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import java.io.ByteArrayInputStream;
import java.io.InputStream;

/**
 * The pack in the source's answer to a fetch. It comes on the first channel of the side band, between keep-alives and messages. JGit's
 * {@code SideBandInputStream} cannot be made outside its package.
 */
final class SourcePack extends InputStream {
    /** No progress was asked for, so a source has no reason to send this many packets in a row without a byte of the pack. */
    private static final int MAX_IDLE_PACKETS = 10_000;

    private static final int ERRORS = 3;

    private final SourceAnswer answer;
    private final SourceUrl source;
    private final ImportProgress progress;
    private ByteArrayInputStream data = new ByteArrayInputStream(new byte[0]);
    private boolean ended;

    SourcePack(SourceAnswer answer, SourceUrl source, ImportProgress progress) {
        this.answer = answer;
        this.source = source;
        this.progress = progress;
    }

    /** Reads what precedes the pack. A refusal may pass, since a ref may have moved after the source listed it. */
    void awaitStart() {
        String line = answer.line().orElse("");
        if (line.startsWith(Advertisement.ERROR)) {
            throw failed(line.substring(Advertisement.ERROR.length()));
        }
        if (!line.equals("NAK")) {
            throw SourceAnswer.malformed();
        }
    }

    @Override
    public int read() {
        return fill() ? data.read() : -1;
    }

    @Override
    public int read(byte[] into, int offset, int length) {
        if (length == 0) {
            return 0;
        }
        return fill() ? data.read(into, offset, length) : -1;
    }

    private boolean fill() {
        for (int packets = 0; data.available() == 0 && !ended; packets++) {
            if (packets == MAX_IDLE_PACKETS) {
                throw Cause.REFUSED.because("The source sends messages without end, in place of the pack.");
            }
            answer.packet().ifPresentOrElse(this::take, () -> ended = true);
        }
        return !ended;
    }

    private void take(byte[] packet) {
        switch (packet.length == 0 ? Packets.MESSAGES : packet[0]) {
            case Packets.DATA -> {
                data = new ByteArrayInputStream(packet, 1, packet.length - 1);
                progress.delivered(data.available());
            }
            case Packets.MESSAGES -> {}
            case ERRORS -> throw failed(new String(packet, 1, packet.length - 1, UTF_8));
            default -> throw SourceAnswer.malformed();
        }
    }

    private Problem failed(String message) {
        return Cause.UNAVAILABLE.because("The source could not send its pack. It says: " + source.quote(message));
    }
}

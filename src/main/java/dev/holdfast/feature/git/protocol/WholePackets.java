package dev.holdfast.feature.git.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A buffer that regroups the answer to a fetch into whole packets, because a peer's connection cuts the answer anywhere. Every byte of
 * a clone passes through here, so the results are views of the chunks and never copies. Not thread-safe.
 */
final class WholePackets {
    private static final int EMPTY_BAND_PACKET = Packets.HEADER + 1;

    /** The parts of a packet whose end has not come yet. */
    private final List<Buffer> held = new ArrayList<>();

    private int heldBytes;
    /** How many bytes must be held before the next header or packet is complete. */
    private int needed;

    /** Whether a pack without a side band has begun. Such a pack is not cut into packets. */
    private boolean unframed;

    private @Nullable Buffer filler;

    /** Returns the packets that this chunk completes, which may be none. */
    Buffer add(Buffer chunk) {
        if (unframed) {
            return chunk;
        }
        held.add(chunk);
        heldBytes += chunk.length();
        if (heldBytes < needed) {
            return Buffer.buffer(0);
        }
        Buffer bytes = Packets.join(held);
        int end = endOfLastPacket(bytes);
        if (end > 0) {
            // The earlier chunks all belong to the first packet, so the incomplete rest lies within this chunk.
            heldBytes -= end;
            held.clear();
            if (heldBytes > 0) {
                held.add(chunk.slice(chunk.length() - heldBytes, chunk.length()));
            }
        }
        return bytes.slice(0, end);
    }

    /** The empty packet that opened the side band, which serves as the keep-alive. Null before it, and after the closing flush. */
    @Nullable
    Buffer filler() {
        return filler;
    }

    private int endOfLastPacket(Buffer bytes) {
        int end = 0;
        while (bytes.length() - end >= Packets.HEADER) {
            String header = bytes.getString(end, end + Packets.HEADER, ISO_8859_1.name());
            if (header.equals("PACK")) {
                unframed = true;
                return bytes.length();
            }
            int length = Math.max(Packets.HEADER, HexFormat.fromHexDigits(header));
            if (end + length > bytes.length()) {
                needed = length;
                return end;
            }
            if (length == EMPTY_BAND_PACKET) {
                filler = bytes.getBuffer(end, end + length);
            } else if (header.equals("0000")) {
                filler = null;
            }
            end += length;
        }
        needed = Packets.HEADER;
        return end;
    }
}

package dev.holdfast.feature.git.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import dev.holdfast.feature.git.protocol.Packets;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Regroups the answer to a fetch, which a peer's connection cuts anywhere, into whole packets. All of a clone passes through here, so
 * it gives views of the chunks and copies none. Not thread-safe.
 */
final class WholePackets {
    private static final int EMPTY_BAND_PACKET = Packets.HEADER + 1;

    /** The parts of a packet whose end has not come yet. */
    private final List<Buffer> held = new ArrayList<>();

    private int heldBytes;
    /** How many bytes must be held before another look is of use. */
    private int needed;

    private boolean unframed;
    private @Nullable Buffer filler;

    /** The packets that this chunk completes, which may be none. */
    Buffer add(Buffer chunk) {
        if (unframed) {
            return chunk;
        }
        held.add(chunk);
        heldBytes += chunk.length();
        if (heldBytes < needed) {
            return Buffer.buffer(0);
        }
        Buffer bytes = joined(held);
        int end = endOfLastPacket(bytes);
        if (end > 0) {
            // What was held before belongs to the first packet, so the rest lies within this chunk.
            heldBytes -= end;
            held.clear();
            if (heldBytes > 0) {
                held.add(chunk.slice(chunk.length() - heldBytes, chunk.length()));
            }
        }
        return bytes.slice(0, end);
    }

    /** The empty packet that opened the side band, or null while that is not open. */
    @Nullable
    Buffer filler() {
        return filler;
    }

    private int endOfLastPacket(Buffer bytes) {
        int end = 0;
        while (bytes.length() - end >= Packets.HEADER) {
            String header = bytes.getString(end, end + Packets.HEADER, ISO_8859_1.name());
            // Without a side band, the pack follows the lines as it is.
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

    @SuppressWarnings("deprecation") // Vert.x 4 has no other way to join buffers without copying them.
    private static Buffer joined(List<Buffer> parts) {
        return parts.size() == 1
                ? parts.get(0)
                : Buffer.buffer(Unpooled.wrappedBuffer(
                        parts.stream().map(Buffer::getByteBuf).toArray(ByteBuf[]::new)));
    }
}

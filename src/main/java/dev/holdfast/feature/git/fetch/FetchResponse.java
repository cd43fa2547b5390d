package dev.holdfast.feature.git.fetch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.feature.git.protocol.KeepAlive;
import dev.holdfast.feature.git.protocol.Packets;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ProgressMonitor;
import org.eclipse.jgit.lib.TextProgressMonitor;
import org.eclipse.jgit.transport.SideBandOutputStream;

/** Frames the answer to a fetch as its client asked. The side band opens with an empty packet, which {@link KeepAlive} repeats. */
final class FetchResponse {
    private final FetchRequest request;
    private final OutputStream out;
    /** Whether the lines before the pack travel on the side band too. */
    private final boolean allOnBand;

    FetchResponse(FetchRequest request, OutputStream out) {
        this.request = request;
        this.out = out;
        this.allOnBand = request.version2() && request.has("sideband-all");
    }

    void begin() throws IOException {
        if (allOnBand) {
            openBand(Packets.MESSAGES);
        }
    }

    void line(String text) throws IOException {
        packet(text + "\n");
    }

    /** Git ends these without a line feed, and libgit2 refuses one. */
    void shallowLine(String text) throws IOException {
        packet(text);
    }

    void flushPacket() throws IOException {
        out.write(Packets.flush().getBytes());
    }

    void delimiter() throws IOException {
        out.write(Packets.delimiter().getBytes());
    }

    /** Ends the lines, and gives where to report the counting of objects. */
    ProgressMonitor beginPack() throws IOException {
        if (hasBand() && !allOnBand) {
            openBand(Packets.DATA);
        }
        return showsProgress()
                ? new TextProgressMonitor(new OutputStreamWriter(band(Packets.MESSAGES), UTF_8))
                : NullProgressMonitor.INSTANCE;
    }

    void sendPack(PackWriter pack, ProgressMonitor progress) throws IOException {
        pack.writePack(progress, NullProgressMonitor.INSTANCE, hasBand() ? band(Packets.DATA) : out);
        if (showsProgress()) {
            String totals = pack.getStatistics().getMessage() + "\n";
            out.write(Packets.band(Packets.MESSAGES, Buffer.buffer(totals)).getBytes());
        }
        if (hasBand()) {
            flushPacket();
        }
    }

    private void packet(String text) throws IOException {
        out.write((allOnBand ? Packets.band(Packets.DATA, Buffer.buffer(text)) : Packets.packet(text)).getBytes());
    }

    private void openBand(int channel) throws IOException {
        out.write(Packets.empty(channel).getBytes());
        out.flush();
    }

    private boolean hasBand() {
        return hasWideBand() || request.has("side-band");
    }

    private boolean hasWideBand() {
        return request.version2() || request.has("side-band-64k");
    }

    private boolean showsProgress() {
        return hasBand() && !request.has("no-progress");
    }

    private OutputStream band(int channel) {
        boolean wide = channel == Packets.DATA && hasWideBand();
        return new SideBandOutputStream(
                channel, wide ? SideBandOutputStream.MAX_BUF : SideBandOutputStream.SMALL_BUF, out);
    }
}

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

/** The answer to a fetch, framed as the client asked. The side band opens with an empty packet, which {@link KeepAlive} repeats. */
final class FetchResponse {
    private final FetchRequest request;
    private final OutputStream out;
    /** Whether the lines before the pack travel on the side band too. */
    private final boolean allOnBand;

    FetchResponse(FetchRequest request, OutputStream out) throws IOException {
        this.request = request;
        this.out = out;
        this.allOnBand = request.version2() && request.has("sideband-all");
        if (allOnBand) {
            openBand(Packets.MESSAGES);
        }
    }

    void line(String text) throws IOException {
        packet(text + "\n");
    }

    /** Writes the text without a line feed. */
    void packet(String text) throws IOException {
        out.write((allOnBand ? Packets.band(Packets.DATA, Buffer.buffer(text)) : Packets.packet(text)).getBytes());
    }

    void flushPacket() throws IOException {
        out.write(Packets.flush().getBytes());
    }

    void delimiter() throws IOException {
        out.write(Packets.delimiter().getBytes());
    }

    /** Opens the side band for the pack, and returns the monitor that shows the client how objects are counted. */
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

package dev.holdfast.disk.pack;

import dev.holdfast.platform.http.Streams;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.util.function.UnaryOperator;
import org.eclipse.jgit.lib.Constants;
import org.jspecify.annotations.Nullable;

/** A pack file that is appended to and read back a few bytes at a time, buffered to save system calls. Not thread-safe. */
public final class PackBuffer implements Closeable {
    private static final int WINDOW = 4 * 1024;

    private final int slots = (int) Math.min(1024, Runtime.getRuntime().maxMemory() / 512 / WINDOW);
    private final FileChannel file;
    private final OutputStream appender;
    private final @Nullable ByteBuffer[] windows = new ByteBuffer[slots];
    private final long[] windowStarts = new long[slots];
    private long size;

    private PackBuffer(FileChannel file, OutputStream appender) {
        this.file = file;
        this.appender = appender;
    }

    /** Creates the file. Appended bytes pass through the stream that {@code wrapper} returns. */
    public static PackBuffer create(Path path, UnaryOperator<OutputStream> wrapper) throws IOException {
        FileChannel file = FileChannel.open(
                path, StandardOpenOption.CREATE_NEW, StandardOpenOption.READ, StandardOpenOption.WRITE);
        return new PackBuffer(
                file, new BufferedOutputStream(wrapper.apply(Channels.newOutputStream(file)), Streams.CHUNK));
    }

    /** For a file that already holds the whole pack. Appended bytes are only counted. */
    static PackBuffer stored(FileChannel file) {
        return new PackBuffer(file, OutputStream.nullOutputStream());
    }

    long size() {
        return size;
    }

    void append(byte[] bytes, int offset, int length) throws IOException {
        appender.write(bytes, offset, length);
        size += length;
    }

    /** Returns the number of bytes read, which is 0 at the end of the file. */
    int read(long position, byte[] into, int offset, int length) throws IOException {
        int slot = (int) (position / WINDOW % slots);
        int within = (int) (position % WINDOW);
        ByteBuffer window = windows[slot];
        if (window == null || windowStarts[slot] != position - within || window.position() <= within) {
            appender.flush();
            window = window == null ? ByteBuffer.allocate(WINDOW) : window.clear();
            file.read(window, position - within);
            windows[slot] = window;
            windowStarts[slot] = position - within;
        }
        int count = Math.max(0, Math.min(length, window.position() - within));
        window.get(within, into, offset, count);
        return count;
    }

    InputStream from(long start) {
        return new InputStream() {
            private long position = start;

            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
            }

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                int count = PackBuffer.this.read(position, into, offset, length);
                position += count;
                return count == 0 ? -1 : count;
            }
        };
    }

    /** Corrects the object count in the header after bases were appended to a thin pack. Returns the pack's new checksum. */
    byte[] recount(int objects) throws IOException {
        appender.flush();
        file.write(ByteBuffer.allocate(Integer.BYTES).putInt(0, objects), 2 * Integer.BYTES);
        MessageDigest checksum = Constants.newMessageDigest();
        ByteBuffer chunk = ByteBuffer.allocate(WINDOW);
        for (long position = 0; file.read(chunk.clear(), position) > 0; position += chunk.limit()) {
            checksum.update(chunk.flip());
        }
        return checksum.digest();
    }

    /** Appends the checksum, and syncs the file. */
    void seal(byte[] checksum) throws IOException {
        appender.write(checksum);
        appender.flush();
        file.force(true);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}

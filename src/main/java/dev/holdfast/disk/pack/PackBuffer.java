package dev.holdfast.disk.pack;

import dev.holdfast.platform.async.Streams;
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

/** A pack file as it is appended to and read back, a few bytes at a time. Those cost no system call each. Not thread-safe. */
public final class PackBuffer implements Closeable {
    private static final int WINDOW = 4 * 1024;

    private final int slots = (int) Math.min(1024, Runtime.getRuntime().maxMemory() / 512 / WINDOW);
    private final FileChannel file;
    private final OutputStream tail;
    private final @Nullable ByteBuffer[] windows = new ByteBuffer[slots];
    private final long[] starts = new long[slots];
    private long size;

    private PackBuffer(FileChannel file, OutputStream tail) {
        this.file = file;
        this.tail = tail;
    }

    /** A new file, whose writes pass through {@code guard}. */
    public static PackBuffer create(Path path, UnaryOperator<OutputStream> guard) throws IOException {
        FileChannel file = FileChannel.open(
                path, StandardOpenOption.CREATE_NEW, StandardOpenOption.READ, StandardOpenOption.WRITE);
        return new PackBuffer(
                file, new BufferedOutputStream(guard.apply(Channels.newOutputStream(file)), Streams.CHUNK));
    }

    /** A file that already holds all that will be appended. */
    static PackBuffer stored(FileChannel file) {
        return new PackBuffer(file, OutputStream.nullOutputStream());
    }

    long size() {
        return size;
    }

    void append(byte[] bytes, int offset, int length) throws IOException {
        tail.write(bytes, offset, length);
        size += length;
    }

    /** Gives how many bytes it read, which is 0 at the end. */
    int read(long position, byte[] into, int offset, int length) throws IOException {
        int slot = (int) (position / WINDOW % slots);
        int within = (int) (position % WINDOW);
        ByteBuffer window = windows[slot];
        if (window == null || starts[slot] != position - within || window.position() <= within) {
            tail.flush();
            window = window == null ? ByteBuffer.allocate(WINDOW) : window.clear();
            file.read(window, position - within);
            windows[slot] = window;
            starts[slot] = position - within;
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

    /** Corrects the count in the header, after objects were appended, and gives the checksum that follows from it. */
    byte[] recount(int objects) throws IOException {
        tail.flush();
        file.write(ByteBuffer.allocate(Integer.BYTES).putInt(0, objects), 2 * Integer.BYTES);
        MessageDigest checksum = Constants.newMessageDigest();
        ByteBuffer chunk = ByteBuffer.allocate(WINDOW);
        for (long position = 0; file.read(chunk.clear(), position) > 0; position += chunk.limit()) {
            checksum.update(chunk.flip());
        }
        return checksum.digest();
    }

    /** Ends the pack, and syncs it. */
    void seal(byte[] checksum) throws IOException {
        tail.write(checksum);
        tail.flush();
        file.force(true);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}

package dev.holdfast.disk.pack;

import dev.holdfast.platform.http.Streams;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.util.function.UnaryOperator;
import org.eclipse.jgit.lib.Constants;

/** A pack file that is appended to a few bytes at a time, buffered to save system calls, and is then read back. Not thread-safe. */
public final class PackBuffer implements Closeable {
    private final FileChannel file;
    private final OutputStream appender;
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

    /** The file, with all that has been appended so far. Read it only by position. */
    FileChannel flushed() throws IOException {
        appender.flush();
        return file;
    }

    /** Returns the number of bytes read, which is 0 at the end of the file. */
    int read(long position, byte[] into, int offset, int length) throws IOException {
        return Math.max(0, flushed().read(ByteBuffer.wrap(into, offset, length), position));
    }

    /** Corrects the object count in the header after bases were appended to a thin pack. Returns the pack's new checksum. */
    byte[] recount(int objects) throws IOException {
        flushed().write(ByteBuffer.allocate(Integer.BYTES).putInt(0, objects), 2 * Integer.BYTES);
        MessageDigest checksum = Constants.newMessageDigest();
        ByteBuffer chunk = ByteBuffer.allocate((int) Math.min(Streams.CHUNK, size));
        for (long position = 0; file.read(chunk.clear(), position) > 0; position += chunk.limit()) {
            checksum.update(chunk.flip());
        }
        return checksum.digest();
    }

    /** Appends the checksum, and syncs the file. */
    void seal(byte[] checksum) throws IOException {
        appender.write(checksum);
        flushed().force(true);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}

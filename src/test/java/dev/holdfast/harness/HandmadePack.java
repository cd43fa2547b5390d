package dev.holdfast.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;
import java.util.zip.DeflaterOutputStream;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;

/** A pack written entry by entry, with sizes and chains that Git would not produce. */
public final class HandmadePack {
    private final ByteArrayOutputStream entries = new ByteArrayOutputStream();
    private int count;
    private int last;

    /** An object that says it has {@code size} bytes, whatever it has. */
    public HandmadePack whole(int type, long size, byte[] content) {
        begin(type, size);
        return deflated(content);
    }

    /** A delta on the entry before, whose result says that it has {@code size} bytes, and has these. */
    public HandmadePack delta(int baseSize, long size, byte[] content) {
        ByteArrayOutputStream delta = new ByteArrayOutputStream();
        varint(baseSize, delta);
        varint(size, delta);
        delta.write(content.length);
        delta.writeBytes(content);
        return rawDelta(delta.toByteArray());
    }

    /** A delta on the entry before, with exactly these bytes. */
    public HandmadePack rawDelta(byte[] delta) {
        int distance = entries.size() - last;
        begin(Constants.OBJ_OFS_DELTA, delta.length);
        assertThat(distance).isLessThan(0x80);
        entries.write(distance);
        return deflated(delta);
    }

    /** A delta whose distance to its base has so many bits that it is negative as a 64-bit number. */
    public HandmadePack deltaAtOverflowingDistance() {
        byte[] delta = {0, 1, 1, 'x'};
        begin(Constants.OBJ_OFS_DELTA, delta.length);
        IntStream.range(0, 8).forEach(place -> entries.write(0xff));
        entries.write(0x7f);
        return deflated(delta);
    }

    /** A delta that builds a large result out of this many copies of the entry before, which has 64 KiB. */
    public HandmadePack copies(int count) {
        ByteArrayOutputStream delta = new ByteArrayOutputStream();
        varint(1 << 16, delta);
        varint((long) count << 16, delta);
        IntStream.range(0, count).forEach(copy -> delta.write(0x80));
        return rawDelta(delta.toByteArray());
    }

    /** A delta on the object with this ID, whose result is that object and one more byte. */
    public HandmadePack extension(AnyObjectId base, int baseSize, int more) {
        return wholeBaseAnd(base, baseSize, new byte[] {(byte) more});
    }

    /** A delta on the object with this ID, whose result is that same object. */
    public HandmadePack repetition(AnyObjectId base, int baseSize) {
        return wholeBaseAnd(base, baseSize, new byte[0]);
    }

    public byte[] bytes() {
        return bytes(count);
    }

    public byte[] bytes(int claimedCount) {
        byte[] pack = ByteBuffer.allocate(12 + entries.size())
                .put(Constants.PACK_SIGNATURE)
                .putInt(2)
                .putInt(claimedCount)
                .put(entries.toByteArray())
                .array();
        return ByteBuffer.allocate(pack.length + 20)
                .put(pack)
                .put(Constants.newMessageDigest().digest(pack))
                .array();
    }

    private HandmadePack wholeBaseAnd(AnyObjectId base, int baseSize, byte[] more) {
        ByteArrayOutputStream delta = new ByteArrayOutputStream();
        varint(baseSize, delta);
        varint(baseSize + more.length, delta);
        delta.writeBytes(new byte[] {(byte) 0xf0, (byte) baseSize, (byte) (baseSize >> 8), (byte) (baseSize >> 16)});
        for (byte one : more) {
            delta.writeBytes(new byte[] {1, one});
        }
        begin(Constants.OBJ_REF_DELTA, delta.size());
        Unchecked.run(() -> base.copyRawTo(entries));
        return deflated(delta.toByteArray());
    }

    private void begin(int type, long size) {
        last = entries.size();
        count++;
        entries.write(0x80 | type << 4 | (int) (size & 0x0f));
        varint(size >>> 4, entries);
    }

    private HandmadePack deflated(byte[] content) {
        Unchecked.run(() -> {
            try (OutputStream out = new DeflaterOutputStream(entries)) {
                out.write(content);
            }
        });
        return this;
    }

    private static void varint(long value, ByteArrayOutputStream out) {
        for (; value > 0x7f; value >>>= 7) {
            out.write(0x80 | (int) (value & 0x7f));
        }
        out.write((int) value);
    }
}

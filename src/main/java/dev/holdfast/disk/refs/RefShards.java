package dev.holdfast.disk.refs;

import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;

/** A million keep-around refs are handled a slice at a time, by the first two digits of their SHA. */
public final class RefShards {
    public static final List<String> KEEP_AROUND = IntStream.range(0, 256)
            .mapToObj(i -> HexFormat.of().toHexDigits((byte) i))
            .toList();

    private RefShards() {}
}

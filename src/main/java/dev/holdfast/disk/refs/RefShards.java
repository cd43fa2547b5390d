package dev.holdfast.disk.refs;

import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;

/** The 256 shards in which keep-around refs are handled, since there may be a million. A shard is the first two digits of a SHA. */
public final class RefShards {
    public static final List<String> KEEP_AROUND = IntStream.range(0, 256)
            .mapToObj(i -> HexFormat.of().toHexDigits((byte) i))
            .toList();

    private RefShards() {}
}

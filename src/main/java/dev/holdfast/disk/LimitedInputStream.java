package dev.holdfast.disk;

import java.io.InputStream;
import java.util.function.LongConsumer;
import org.apache.commons.io.input.ProxyInputStream;

/** A stream that, after each read, tells a check how many bytes have arrived so far. The check ends the reading by throwing. */
public final class LimitedInputStream extends ProxyInputStream {
    private final LongConsumer requireFits;
    private long count;

    public LimitedInputStream(InputStream in, LongConsumer requireFits) {
        super(in);
        this.requireFits = requireFits;
    }

    @Override
    protected void afterRead(int read) {
        count += Math.max(read, 0);
        requireFits.accept(count);
    }
}

package dev.holdfast.feature.forks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.SubscribingInputStream;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.http.Streams;
import dev.holdfast.platform.limits.MemoryClaim;
import dev.holdfast.store.refs.RefsTable;
import io.smallrye.mutiny.Multi;
import io.vertx.core.buffer.Buffer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The form in which a fork's refs travel to its nodes: a line for each ref, with its SHA, a space and its name. */
final class RefLines {
    private static final int LINES_PER_BUFFER = 1000;

    /** A ref as it was read, peeled, and among the tips. Its name comes on top. */
    private static final int BYTES_PER_REF = 400;

    private RefLines() {}

    static Multi<Buffer> write(List<RefsTable.Ref> refs) {
        return Multi.createFrom()
                .iterable(Loops.chunks(refs, LINES_PER_BUFFER))
                .map(chunk -> Buffer.buffer(chunk.stream()
                        .map(ref -> ref.sha() + " " + ref.name() + "\n")
                        .collect(Collectors.joining())));
    }

    /** Blocks. Fails unless exactly {@code count} refs arrive. */
    static Map<RefName, Sha> read(Multi<Buffer> input, int count, MemoryClaim memory) throws IOException {
        Map<RefName, Sha> refs = new HashMap<>();
        InputStream in = new SubscribingInputStream(input, Streams.STALL);
        try (BufferedReader lines = new BufferedReader(new InputStreamReader(in, UTF_8))) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                memory.take(BYTES_PER_REF + 2L * line.length());
                int space = line.indexOf(' ');
                refs.put(new RefName(line.substring(space + 1)), new Sha(line.substring(0, space)));
            }
        }
        if (refs.size() != count) {
            throw new IOException("the list of its fork's refs is cut short");
        }
        return refs;
    }
}

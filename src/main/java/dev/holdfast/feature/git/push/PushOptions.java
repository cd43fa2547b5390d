package dev.holdfast.feature.git.push;

import dev.holdfast.feature.git.protocol.Packets;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What {@code git push -o} was given. The options lie between the commands and the pack. */
final class PushOptions {
    private static final int MAX_OPTIONS = 1000;
    private static final int MAX_BYTES = 64 << 10;

    private PushOptions() {}

    static List<String> read(InputStream in) throws IOException {
        List<String> options = new ArrayList<>();
        int bytes = 0;
        for (Optional<String> line = Packets.read(in); line.isPresent(); line = Packets.read(in)) {
            bytes += line.get().length();
            if (bytes > MAX_BYTES || options.size() == MAX_OPTIONS) {
                throw ErrorCode.TOO_LARGE.because("A push may have at most " + MAX_OPTIONS + " push options, of "
                        + (MAX_BYTES >> 10) + " KiB in all.");
            }
            String option = Packets.fromWire(line.get());
            if (!Packets.toWire(option).equals(line.get())) {
                throw Input.invalid("A push option", "must be UTF-8");
            }
            options.add(option);
        }
        return options;
    }
}

package dev.holdfast.feature.git.push;

import dev.holdfast.feature.git.protocol.Packets;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The first part of a push: the ref updates, and the capabilities that the client chose. */
public record PushRequest(List<Command> commands, Set<String> capabilities) {
    /** The memory that each byte of a command needs, counting every copy that the write path makes. */
    static final int MEMORY_PER_BYTE = 10;

    private static final int MAX_COMMANDS = 100_000;
    private static final int MAX_BYTES = 32 << 20;
    private static final Pattern COMMAND =
            Pattern.compile("(\\p{XDigit}{40}) (\\p{XDigit}{40}) ([^\\x00\\n]+)(?:\\x00(.*))?", Pattern.DOTALL);

    /** One ref update, with the ref's name as {@linkplain Packets wire text}. */
    public record Command(
            String wireName, @Nullable Sha oldSha, @Nullable Sha newSha) {
        /** Fails with the reason if the name cannot be stored exactly. */
        RefChange change() {
            String name = Packets.fromWire(wireName);
            if (!Packets.toWire(name).equals(wireName)) {
                throw Input.invalid("the name", "must be UTF-8");
            }
            return new RefChange(Input.refName("the name", name), oldSha, newSha);
        }
    }

    /** Reads up to the push options, or to the pack if there are none. A shallow client's boundary is ignored, because the replica must have whatever the pack lacks. */
    static PushRequest read(InputStream in) throws IOException {
        List<Command> commands = new ArrayList<>();
        Set<String> capabilities = new HashSet<>();
        long bytes = 0;
        for (Optional<String> line = Packets.read(in); line.isPresent(); line = Packets.read(in)) {
            bytes += line.get().length();
            if (bytes > MAX_BYTES || commands.size() == MAX_COMMANDS) {
                throw ErrorCode.TOO_LARGE.because(
                        "A push may change at most " + MAX_COMMANDS + " refs. Push them in parts.");
            }
            Matcher command = COMMAND.matcher(line.get());
            if (command.matches()) {
                Sha oldSha = Input.optionalSha("old", command.group(1));
                Sha newSha = Input.optionalSha("new", command.group(2));
                commands.add(new Command(command.group(3), oldSha, newSha));
                capabilities.addAll(
                        List.of(Objects.toString(command.group(4), "").split(" ", -1)));
            } else if (!line.get().startsWith("shallow ")) {
                throw Packets.malformed();
            }
        }
        return new PushRequest(commands, capabilities);
    }

    boolean hasSideBand() {
        return capabilities.contains("side-band-64k");
    }

    boolean hasOptions() {
        return capabilities.contains("push-options");
    }

    /** The objects that refs are to point at. If there are any, a pack follows. */
    List<Sha> tips() {
        return commands.stream()
                .map(Command::newSha)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
    }
}

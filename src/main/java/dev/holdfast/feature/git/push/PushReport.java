package dev.holdfast.feature.git.push;

import dev.holdfast.feature.git.protocol.Packets;
import dev.holdfast.model.RefChange;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.write.request.WriteResult;
import io.vertx.core.buffer.Buffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The answer to a push: a status for each ref, and messages on the side band. */
final class PushReport {
    private final PushRequest request;
    private final int objects;
    /** The reason for each refused ref, by the ref's name as wire text. */
    private final Map<String, String> refusals = new HashMap<>();

    PushReport(PushRequest request, int objects) {
        this.request = request;
        this.objects = objects;
    }

    boolean atomic() {
        return request.capabilities().contains("atomic");
    }

    /** Returns the changes to submit, and records a refusal for each ref whose name is bad or repeated. */
    List<RefChange> validChanges() {
        Map<String, RefChange> changes = new LinkedHashMap<>();
        for (PushRequest.Command command : request.commands()) {
            try {
                if (changes.put(command.wireName(), command.change()) != null) {
                    refusals.put(command.wireName(), "it is named more than once");
                }
            } catch (Problem badName) {
                refusals.put(command.wireName(), badName.detail());
            }
        }
        changes.keySet().removeAll(refusals.keySet());
        return atomic() && !refusals.isEmpty() ? List.of() : List.copyOf(changes.values());
    }

    Buffer finish(List<WriteResult.Refusal> refused) {
        refused.forEach(ref -> refusals.put(Packets.toWire(ref.name().value()), ref.name() + " " + ref.reason()));
        String others = atomic() && !refusals.isEmpty() ? "the push is atomic, and another ref was refused" : null;
        boolean showCount = objects > 0 && !request.capabilities().contains("quiet");
        return render("ok", others, showCount ? "Checked " + objects + " objects." : null);
    }

    Buffer packRefused(String why) {
        return render(why, "the pack was refused", null);
    }

    Buffer failed(String why) {
        return render("ok", why, null);
    }

    /** A ref with no refusal of its own is refused for {@code commonReason}, or is reported as changed if that is null. */
    private Buffer render(String unpack, @Nullable String commonReason, @Nullable String message) {
        // Before a large push, Git sends a request with no commands to see whether its credentials are good.
        if (request.commands().isEmpty()) {
            return Buffer.buffer();
        }
        Buffer status = Buffer.buffer();
        if (request.capabilities().contains("report-status")) {
            status.appendBuffer(Packets.line("unpack " + oneLine(unpack)));
            for (PushRequest.Command command : request.commands()) {
                String reason = refusals.getOrDefault(command.wireName(), commonReason);
                String name = command.wireName();
                status.appendBuffer(Packets.line(reason == null ? "ok " + name : "ng " + name + " " + oneLine(reason)));
            }
            status.appendBuffer(Packets.flush());
        }
        if (!request.hasSideBand()) {
            return status;
        }
        return Packets.band(Packets.MESSAGES, Buffer.buffer(message == null ? "" : message + "\n"))
                .appendBuffer(Packets.band(Packets.DATA, status))
                .appendBuffer(Packets.flush());
    }

    private static String oneLine(String text) {
        return Packets.toWire(text.substring(0, Math.min(text.length(), 4000)).replaceAll("\\p{Cntrl}", " "));
    }
}

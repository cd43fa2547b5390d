package dev.holdfast.feature.backup;

import dev.holdfast.store.rules.Rule;
import dev.holdfast.model.ChangeKind;
import dev.holdfast.platform.access.Scope;
import java.util.List;
import java.util.stream.Collectors;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.ApiTimes;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.PinRecords.PinWithOwner;
import dev.holdfast.store.pins.PinState;
import dev.holdfast.store.refs.RefsTable;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.eclipse.jgit.lib.Constants;

/**
 * The blob in a backup that records what a bundle cannot. It consists of lines of tab-separated text, in which no field has a control
 * character; docs/backup.md describes them. It is written and read a line at a time, since it may list a million pins.
 */
final class BackupManifest {
    private static final String FORMAT = "holdfast-backup\t1";

    private static final String NONE = "none";
    private static final int MAX_OWNER_BYTES = 255;

    private BackupManifest() {}

    /** Receives the lines of a manifest. */
    interface Visitor {
        default void head(String branch, boolean chosen) throws IOException {}

        default void rule(Rule rule) {}

        default void ref(RefsTable.Ref ref) throws IOException {}

        default void pin(PinWithOwner pin) throws IOException {}

        /** The SHA-256 of the bundle's list of refs, which no checksum of Git's covers. */
        default void listing(String digest) {}
    }

    static String head(Repository repository) {
        return FORMAT + "\n"
                + line("head", repository.defaultBranch(), repository.defaultBranchChosen() ? "chosen" : "assumed");
    }

    static String rule(Rule rule) {
        String deny = rule.deny().stream().map(ChangeKind::label).collect(Collectors.joining(","));
        Scope excused = rule.unlessScope();
        return line(
                "rule",
                rule.pattern().value(),
                deny.isEmpty() ? NONE : deny,
                excused == null ? NONE : excused.label(),
                rule.hidden() ? "hidden" : "shown");
    }

    static String ref(RefsTable.Ref ref) {
        return line("ref", ref.sha().hex(), ref.name().value());
    }

    static String pin(PinWithOwner pin) {
        Ownership held = pin.ownership();
        Instant expiry = held.expiresAt();
        String expiresAt = expiry == null ? "never" : ApiTimes.inRange(expiry).toString();
        return line("pin", pin.sha().hex(), EnumLabels.of(pin.state()), held.owner(), held.source(), expiresAt);
    }

    static String listing(String digest) {
        return line("listing", digest);
    }

    /** Reads the first line, and refuses a manifest in another format. */
    static void requireFormat(InputStream in) throws IOException {
        if (!FORMAT.equals(BackupFile.readLine(in))) {
            throw BackupFile.refused(
                    "its format is not the version 1 that this node reads. A newer Holdfast may have written it");
        }
    }

    /** Passes the next line to the visitor. Returns false at the end of the manifest. */
    static boolean visitNext(InputStream in, Visitor visitor) throws IOException {
        String line = BackupFile.readLine(in);
        if (line == null) {
            return false;
        }
        String[] fields = line.split("\t", -1);
        switch (fields[0] + "/" + fields.length) {
            case "head/3" -> visitor.head(branch(fields[1]), fields[2].equals("chosen"));
            case "rule/5" -> visitor.rule(parseRule(fields));
            case "ref/3" ->
                visitor.ref(new RefsTable.Ref(Input.refName("ref", fields[2]), Input.sha("ref", fields[1])));
            case "pin/6" -> visitor.pin(holding(fields));
            case "listing/2" -> visitor.listing(fields[1]);
            default -> throw BackupFile.refused("its manifest has a line that cannot be read");
        }
        return true;
    }

    static void visit(Path file, Visitor visitor) throws IOException {
        try (InputStream in = new BufferedInputStream(Files.newInputStream(file))) {
            requireFormat(in);
            boolean more = true;
            while (more) {
                more = visitNext(in, visitor);
            }
        }
    }

    private static String branch(String name) {
        return Input.refName("head", Constants.R_HEADS + name).value().substring(Constants.R_HEADS.length());
    }

    private static Rule parseRule(String[] fields) {
        List<String> deny = fields[2].equals(NONE) ? List.of() : List.of(fields[2].split(",", -1));
        return Rule.parse("rule", fields[1], deny, fields[3].equals(NONE) ? null : fields[3], fields[4].equals("hidden"));
    }

    private static PinWithOwner holding(String[] fields) {
        PinState state = Input.constant("pin", fields[2], PinState.class);
        if (state == PinState.RELEASED) {
            throw BackupFile.refused("its manifest gives an owner to a released pin");
        }
        Sha sha = Input.sha("pin", fields[1]);
        String owner = Input.line("owner", fields[3], MAX_OWNER_BYTES);
        String source = Input.line("source", fields[4], MAX_OWNER_BYTES);
        Instant expiry = fields[5].equals("never") ? null : ApiTimes.parse("expires_at", fields[5]);
        return new PinWithOwner(sha, state, new Ownership(owner, source, expiry));
    }

    private static String line(String... fields) {
        return String.join("\t", fields) + "\n";
    }
}

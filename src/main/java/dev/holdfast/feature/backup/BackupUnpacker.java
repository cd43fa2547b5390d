package dev.holdfast.feature.backup;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.pack.PackOrigin;
import dev.holdfast.disk.receive.Quarantine;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.ObjectType;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.pins.PinRecords.PinWithOwner;
import dev.holdfast.store.pins.PinState;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.store.rules.Rule;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/** Reads a backup into a replica that the catalog does not know yet, and checks all of the backup. Every method blocks. */
final class BackupUnpacker implements BackupManifest.Visitor {
    private final NavigableMap<String, Sha> refs = new TreeMap<>();
    private final List<Rule> rules = new ArrayList<>();
    private final OpenReplica replica;
    private @Nullable Head head;
    private String listingDigest = "";

    /** The default branch, and whether it was chosen or is still only assumed. */
    record Head(String branch, boolean chosen) {}

    /** What a manifest holds besides refs and pins. */
    record Unpacked(Head head, List<Rule> rules) {}

    private BackupUnpacker(OpenReplica replica) {
        this.replica = replica;
    }

    /** Stores the backup's objects in the replica, and its manifest in the given file. */
    static Unpacked run(
            BackupFile.Header header,
            InputStream pack,
            Quarantine quarantine,
            OpenReplica replica,
            Path manifest,
            Disk disk)
            throws IOException {
        try {
            quarantine.admitCopy(replica, pack, PackOrigin.BACKUP, header.partObjects());
            BackupFile.requireEnd(pack);
            BackupUnpacker unpacker = new BackupUnpacker(replica);
            unpacker.extract(header.manifest(), manifest, disk);
            BackupManifest.visit(manifest, unpacker);
            Head head = unpacker.head;
            if (head == null || !unpacker.listingDigest.equals(header.listingDigest())) {
                throw BackupFile.refused("its list of refs is not the one that its manifest describes");
            }
            unpacker.requireNoClash();
            return new Unpacked(head, unpacker.rules);
        } catch (Problem problem) {
            throw BackupFile.isFromInnerCheck(problem)
                    ? BackupFile.refused("it is cut short or damaged (" + problem.detail() + ")")
                    : problem;
        }
    }

    @Override
    public void head(String branch, boolean chosen) {
        head = new Head(branch, chosen);
    }

    @Override
    public void rule(Rule rule) {
        if (rules.size() == Rule.MAX_IN_A_REPOSITORY) {
            throw BackupFile.refused("its manifest has more than " + Rule.MAX_IN_A_REPOSITORY + " rules");
        }
        rules.add(rule);
    }

    @Override
    public void ref(RefsTable.Ref ref) throws IOException {
        if (ref.name().reserved() || refs.put(ref.name().value(), ref.sha()) != null || type(ref.sha()) == null) {
            throw BackupFile.refused("its ref " + ref.name() + " is reserved, comes twice, or lacks its object");
        }
    }

    @Override
    public void pin(PinWithOwner pin) throws IOException {
        if (pin.state() == PinState.KEPT && type(pin.sha()) != ObjectType.COMMIT) {
            throw BackupFile.refused("it lacks the pinned commit " + pin.sha());
        }
    }

    @Override
    public void listing(String digest) {
        listingDigest = digest;
    }

    private void extract(ObjectId blob, Path file, Disk disk) throws IOException {
        if (type(Sha.of(blob)) != ObjectType.BLOB) {
            throw BackupFile.refused("it lacks its manifest");
        }
        try (ObjectReader reader = replica.objects().unmeteredReader();
                OutputStream out = disk.sparingReserve(Files.newOutputStream(file))) {
            reader.open(blob).copyTo(out);
        }
    }

    private void requireNoClash() {
        for (String name : refs.keySet()) {
            if (RefsTable.ancestors(name).stream().anyMatch(refs::containsKey)) {
                throw BackupFile.refused("its ref " + name + " lies below another");
            }
        }
    }

    private @Nullable ObjectType type(Sha sha) throws IOException {
        return replica.objects().find(List.of(sha)).get(sha);
    }
}

package dev.holdfast.disk.fork;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.refs.InitialRefs;
import dev.holdfast.disk.refs.RefDigest;
import dev.holdfast.disk.refs.TagPeeler;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.ReplicaFactory;
import dev.holdfast.disk.share.Relatives;
import dev.holdfast.model.RefName;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Ref;

/**
 * Builds a fork's directory from its parent's replica. The directory holds exactly the objects that the fork's refs reach.
 *
 * <ol>
 *   <li>Link the packs of the parent and of earlier forks that the refs reach wholly: see {@link ForkPlan}.
 *   <li>Write the remaining objects, in packs that the next fork may link.
 *   <li>Write the refs, and a stamp that vouches for them, so that the fork is ready without loading any index.
 * </ol>
 *
 * Housekeeping may run meanwhile, since whatever the parent stores when the work begins stays readable until it ends. A crash leaves the
 * whole directory or none. The parent is only read.
 */
@Singleton
public class ForkBuilder {
    private final OutlineCache outlines = new OutlineCache();

    private final ReplicaFactory factory;
    private final Disk disk;

    ForkBuilder(ReplicaFactory factory, Disk disk) {
        this.factory = factory;
        this.disk = disk;
    }

    /**
     * A fork's directory, which is in place and synced.
     *
     * @param packBytes the size of its pack files, shared or not
     * @param hasBase whether it shares a base pack, and therefore needs no housekeeping yet
     */
    public record Built(Stamp stamp, long packBytes, boolean hasBase) {}

    /** Blocks. Fails as {@link Cause#CONTENDED} if housekeeping has got in the way, so that the fork must start over with newer refs. */
    public Built build(OpenReplica parent, ReplicaTarget fork, Map<RefName, Sha> values, Relatives relatives)
            throws IOException {
        ObjectStore store = parent.objects();
        store.packs().requireUndamaged();
        if (!store.absent(values.values()).isEmpty()) {
            throw overtaken(store);
        }
        List<Ref> refs = peel(parent, values);
        Set<ObjectId> tips = values.values().stream().map(Sha::objectId).collect(Collectors.toSet());
        Stamp stamp = new Stamp(fork.id(), fork.origin(), fork.version(), Stamp.Refs.SYNCED, RefDigest.of(refs), false);
        return factory.createWith(fork, stamp, directory -> {
            InitialRefs.write(directory, refs, fork.defaultBranch());
            ForkPacks packs = new ForkPacks(store, directory, fork.origin(), disk);
            fill(packs, store, tips, relatives);
            return new Built(stamp, packs.bytes(), packs.hasBase());
        });
    }

    /** Failures are explained here, because any damage is the parent's. */
    private void fill(ForkPacks packs, ObjectStore parent, Set<ObjectId> tips, Relatives relatives) {
        try (ScratchDirectory work = disk.scratch()) {
            Files.createDirectory(work.directory().resolve("pack"));
            OutlineFile.read(parent.packs().files().replica()).forEach(outlines::add);
            packs.add(ForkPlan.of(parent, tips, relatives, outlines, work), work);
            parent.packs().requireUndamaged();
        } catch (IOException e) {
            throw disk.explain(parent.id(), e);
        }
    }

    static Problem overtaken(ObjectStore parent) {
        return Cause.CONTENDED.because(
                "The packs of repository " + parent.id() + " changed while it was being forked. Try again.");
    }

    /** The parent has its refs peeled already, unless they have changed since the fork's were read. */
    private static List<Ref> peel(OpenReplica parent, Map<RefName, Sha> values) throws IOException {
        Map<String, Ref> known = parent.refs().visible();
        List<Ref> refs = new ArrayList<>();
        try (ObjectReader reader = parent.objects().unmeteredReader()) {
            TagPeeler peeler = new TagPeeler(reader);
            for (Map.Entry<RefName, Sha> value : values.entrySet()) {
                ObjectId target = value.getValue().objectId();
                Ref same = known.get(value.getKey().value());
                refs.add(same != null && target.equals(same.getObjectId()) ? same : peeler.ref(value.getKey(), target));
            }
        }
        return refs;
    }
}

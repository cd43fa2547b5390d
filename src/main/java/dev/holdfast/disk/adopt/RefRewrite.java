package dev.holdfast.disk.adopt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.commons.io.function.IOConsumer.forEach;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.refs.RefDigest;
import dev.holdfast.disk.refs.TagPeeler;
import dev.holdfast.model.RefName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.commons.io.function.IOConsumer;
import org.eclipse.jgit.internal.storage.reftable.ReftableWriter;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdRef;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.SymbolicRef;

/**
 * Rewrites an adopted repository's refs as one synced file, in the ref format that the repository has. The disk then has exactly the refs
 * that PostgreSQL gets, and no later read has to open a million loose refs.
 */
final class RefRewrite {
    private final FoundRefs refs;
    private final TagPeeler peeler;

    RefRewrite(FoundRefs refs, TagPeeler peeler) {
        this.refs = refs;
        this.peeler = peeler;
    }

    /** The {@link RefDigest} of the ordinary refs. */
    long digest() throws IOException {
        List<Ref> peeled = new ArrayList<>();
        peelEach(refs.ordinary(), peeled::add);
        return RefDigest.of(peeled);
    }

    void write(BareRepository repository, SetAsideDirectory aside) throws IOException {
        if (repository.reftable()) {
            writeReftable(repository.directory().resolve(Constants.REFTABLE), aside);
        } else {
            writePackedRefs(repository.directory());
        }
    }

    private void writePackedRefs(Path directory) throws IOException {
        DurableFiles.replace(directory.resolve(Constants.PACKED_REFS), out -> {
            out.write("# pack-refs with: peeled fully-peeled sorted \n".getBytes(UTF_8));
            forEachRef(ref -> {
                ObjectId peeled = ref.getPeeledObjectId();
                String line = ObjectId.toString(ref.getObjectId()) + " " + ref.getName() + "\n";
                out.write((peeled == null ? line : line + "^" + peeled.name() + "\n").getBytes(UTF_8));
            });
        });
        Files.deleteIfExists(directory.resolve("packed-refs.lock"));
        forEach(DurableFiles.list(directory.resolve("refs")), DurableFiles::deleteTree);
        DurableFiles.createDirectories(directory.resolve(Constants.R_HEADS));
    }

    /** The old tables are set aside, as they may hold reflogs. */
    private void writeReftable(Path tables, SetAsideDirectory aside) throws IOException {
        List<Path> old = DurableFiles.list(tables);
        Path list = tables.resolve(Constants.TABLES_LIST);
        String name =
                "000000000001-000000000001-" + UUID.randomUUID().toString().substring(0, 8) + ".ref";
        DurableFiles.createDirectories(tables);
        DurableFiles.write(tables.resolve(name), out -> {
            ReftableWriter writer = JGitSetup.beginReftable(out, 1);
            Ref branch = new ObjectIdRef.Unpeeled(
                    Ref.Storage.NEW, Constants.R_HEADS + refs.defaultBranch().orElse("main"), null);
            writer.writeRef(new SymbolicRef(Constants.HEAD, branch), 1);
            forEachRef(ref -> writer.writeRef(ref, 1));
            writer.finish();
        });
        DurableFiles.replace(list, out -> out.write((name + "\n").getBytes(UTF_8)));
        forEach(old.stream().filter(file -> !file.equals(list)), aside::move);
    }

    /** Visits all refs in the order of their names, which both formats require. */
    private void forEachRef(IOConsumer<Ref> sink) throws IOException {
        peelEach(refs.ordinary().headMap(RefName.KEEP_AROUND), sink);
        for (ObjectId commit : refs.pinned()) {
            sink.accept(new ObjectIdRef.PeeledNonTag(Ref.Storage.PACKED, RefName.KEEP_AROUND + commit.name(), commit));
        }
        peelEach(refs.ordinary().tailMap(RefName.KEEP_AROUND), sink);
    }

    private void peelEach(Map<String, ObjectId> some, IOConsumer<Ref> sink) throws IOException {
        for (Map.Entry<String, ObjectId> ref : some.entrySet()) {
            sink.accept(peeler.ref(new RefName(ref.getKey()), ref.getValue()));
        }
    }
}

package dev.holdfast.disk.adopt;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.DurableFiles;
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
import org.eclipse.jgit.internal.storage.reftable.ReftableConfig;
import org.eclipse.jgit.internal.storage.reftable.ReftableWriter;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdRef;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.SymbolicRef;

/**
 * Writes an adopted repository's refs anew, in the format that it has, as one synced file. The disk then has exactly what
 * PostgreSQL gets, and a million loose refs are not read again at every look.
 */
final class RefRewrite {
    private final FoundRefs refs;
    private final TagPeeler peeler;

    private interface Sink {
        void write(Ref ref) throws IOException;
    }

    RefRewrite(FoundRefs refs, TagPeeler peeler) {
        this.refs = refs;
        this.peeler = peeler;
    }

    /** The {@link RefDigest} of the refs. */
    long digest() throws IOException {
        List<Ref> peeled = new ArrayList<>();
        ordinary(refs.ordinary(), peeled::add);
        return RefDigest.of(peeled);
    }

    void write(BareRepository repository, SetAsideDirectory aside) throws IOException {
        if (repository.reftable()) {
            asTable(repository.directory().resolve(Constants.REFTABLE), aside);
        } else {
            asPacked(repository.directory());
        }
    }

    private void asPacked(Path directory) throws IOException {
        DurableFiles.replace(directory.resolve(Constants.PACKED_REFS), out -> {
            out.write("# pack-refs with: peeled fully-peeled sorted \n".getBytes(UTF_8));
            each(ref -> {
                ObjectId peeled = ref.getPeeledObjectId();
                String line = ObjectId.toString(ref.getObjectId()) + " " + ref.getName() + "\n";
                out.write((peeled == null ? line : line + "^" + peeled.name() + "\n").getBytes(UTF_8));
            });
        });
        Files.deleteIfExists(directory.resolve("packed-refs.lock"));
        for (Path loose : DurableFiles.list(directory.resolve("refs"))) {
            DurableFiles.deleteTree(loose);
        }
        DurableFiles.createDirectories(directory.resolve(Constants.R_HEADS));
    }

    /** The old tables are set aside, as they may hold reflogs. */
    private void asTable(Path tables, SetAsideDirectory aside) throws IOException {
        List<Path> old = DurableFiles.list(tables);
        Path list = tables.resolve(Constants.TABLES_LIST);
        String name =
                "000000000001-000000000001-" + UUID.randomUUID().toString().substring(0, 8) + ".ref";
        ReftableConfig config = new ReftableConfig();
        config.setIndexObjects(false);
        DurableFiles.createDirectories(tables);
        DurableFiles.write(tables.resolve(name), out -> {
            ReftableWriter writer = new ReftableWriter(config, out)
                    .setMinUpdateIndex(1)
                    .setMaxUpdateIndex(1)
                    .begin();
            Ref branch = new ObjectIdRef.Unpeeled(
                    Ref.Storage.NEW, Constants.R_HEADS + refs.defaultBranch().orElse("main"), null);
            writer.writeRef(new SymbolicRef(Constants.HEAD, branch), 1);
            each(ref -> writer.writeRef(ref, 1));
            writer.finish();
        });
        DurableFiles.replace(list, out -> out.write((name + "\n").getBytes(UTF_8)));
        for (Path file : old) {
            if (!file.equals(list)) {
                aside.move(file);
            }
        }
    }

    private void each(Sink sink) throws IOException {
        ordinary(refs.ordinary().headMap(RefName.KEEP_AROUND), sink);
        for (ObjectId commit : refs.kept()) {
            sink.write(new ObjectIdRef.PeeledNonTag(Ref.Storage.PACKED, RefName.KEEP_AROUND + commit.name(), commit));
        }
        ordinary(refs.ordinary().tailMap(RefName.KEEP_AROUND), sink);
    }

    private void ordinary(Map<String, ObjectId> some, Sink sink) throws IOException {
        for (Map.Entry<String, ObjectId> ref : some.entrySet()) {
            sink.write(peeler.ref(new RefName(ref.getKey()), ref.getValue()));
        }
    }
}

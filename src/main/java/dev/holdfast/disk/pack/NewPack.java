package dev.holdfast.disk.pack;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.ScratchDirectory;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import java.util.zip.Deflater;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.errors.IncorrectObjectTypeException;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.internal.storage.pack.ObjectToPack;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.internal.storage.pack.StoredObjectRepresentation;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.ObjectWalk;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevFlag;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.revwalk.filter.ObjectFilter;
import org.eclipse.jgit.revwalk.filter.RevFilter;
import org.eclipse.jgit.storage.pack.PackConfig;

/** A pack whose objects have been chosen, ready for JGit's {@link PackWriter} to write. Not thread-safe. */
public final class NewPack implements ObjectIdSet, AutoCloseable {
    private final PackKind kind;
    private final PackWriter writer;

    private NewPack(PackKind kind, ObjectReader reader) {
        this.kind = kind;
        this.writer = kind == PackKind.INCOMING ? quickWriter(reader) : new SearchingWriter(reader);
    }

    /** Compresses as lightly as Git does loose objects, since a client may be waiting. */
    private static PackWriter quickWriter(ObjectReader reader) {
        PackConfig config = JGitSetup.packing();
        config.setCompressionLevel(Deflater.BEST_SPEED);
        return new PackWriter(config, reader);
    }

    /**
     * Chooses all that the roots reach, except the {@code known} objects. Whatever a known object reaches must be known too.
     *
     * <p>A sound replica may hold an object that JGit cannot parse. The objects are then chosen by their links alone. A base pack stays
     * empty instead, because only JGit can compute its bitmaps and its commit graph.
     */
    public static NewPack reaching(PackKind kind, ObjectReader reader, Collection<ObjectId> roots, ObjectIdSet known)
            throws IOException {
        return reaching(kind, reader, roots, known, id -> false);
    }

    /** The same, without the objects that are {@code elsewhere}. The walk goes on through those, so they may be any set. */
    public static NewPack reaching(
            PackKind kind, ObjectReader reader, Collection<ObjectId> roots, ObjectIdSet known, ObjectIdSet elsewhere)
            throws IOException {
        try {
            return walkWithJGit(kind, reader, roots, known, elsewhere);
        } catch (CorruptObjectException
                | MissingObjectException
                | IncorrectObjectTypeException
                | IllegalArgumentException
                | IndexOutOfBoundsException unparseable) {
            // If the cause is damage instead, the walk along the links meets it too.
            Iterable<TypedObjectSet.Link> reached =
                    kind == PackKind.BASE ? List.of() : TypedObjectSet.closure(reader, roots, known);
            return of(
                    kind,
                    reader,
                    StreamSupport.stream(reached.spliterator(), false)
                            .filter(object -> !elsewhere.contains(object))
                            .toList());
        }
    }

    private static NewPack walkWithJGit(
            PackKind kind, ObjectReader reader, Collection<ObjectId> roots, ObjectIdSet known, ObjectIdSet elsewhere)
            throws IOException {
        NewPack pack = new NewPack(kind, reader);
        try (ObjectWalk walk = new ObjectWalk(reader)) {
            walk.setRevFilter(stopAt(known));
            walk.setObjectFilter(new ObjectFilter() {
                @Override
                public boolean include(ObjectWalk walker, AnyObjectId id) {
                    return !known.contains(id);
                }
            });
            pack.writer.excludeObjects(id -> known.contains(id) || elsewhere.contains(id));
            Set<ObjectId> wanted =
                    roots.stream().filter(root -> !known.contains(root)).collect(Collectors.toSet());
            pack.writer.preparePack(NullProgressMonitor.INSTANCE, walk, wanted, PackWriter.NONE, PackWriter.NONE);
            return pack;
        } catch (IOException | RuntimeException e) {
            pack.close();
            throw e;
        }
    }

    /** Chooses exactly these objects. */
    public static NewPack of(PackKind kind, ObjectReader reader, Iterable<TypedObjectSet.Link> objects)
            throws IOException {
        NewPack pack = new NewPack(kind, reader);
        try (RevWalk walk = new RevWalk(reader)) {
            for (TypedObjectSet.Link object : objects) {
                pack.writer.addObject(walk.lookupAny(object, object.type()));
            }
        }
        return pack;
    }

    @Override
    public boolean contains(AnyObjectId id) {
        return writer.get(id) != null;
    }

    /** Writes and syncs the pack and its index below {@code work}. Returns the pack's path, or empty if it has no objects. */
    public Optional<Path> write(ScratchDirectory work, Disk disk) throws IOException {
        if (writer.getObjectCount() == 0) {
            return Optional.empty();
        }
        Path pack = kind.newName(Files.createDirectories(work.directory().resolve("pack")));

        disk.write(PackFiles.part(pack, PackFiles.PACK), this::writeTo);
        disk.write(PackFiles.part(pack, PackFiles.INDEX), writer::writeIndex);
        if (kind == PackKind.WAITING) {
            Files.createFile(PackFiles.part(pack, PackFiles.KEEP));
        }
        return Optional.of(pack);
    }

    /** Writes the pack alone, without its index. */
    public void writeTo(OutputStream out) throws IOException {
        writer.writePack(NullProgressMonitor.INSTANCE, NullProgressMonitor.INSTANCE, out);
    }

    /** Reads a written pack back, and fails unless it holds each of the objects intact. */
    public static void requireHolds(Path pack, TypedObjectSet objects) throws IOException {
        try (PackEntries entries = PackEntries.ofNew(pack)) {
            boolean listed = StreamSupport.stream(objects.spliterator(), false).allMatch(entries.index()::contains);
            if (!listed || !entries.copyAll(OutputStream.nullOutputStream())) {
                throw new IOException("a new pack does not hold what was written to it");
            }
        }
    }

    @Override
    public void close() {
        writer.close();
    }

    /**
     * A writer that reuses stored deltas, and searches for a delta for each object that is stored whole. Plain JGit assumes that whoever
     * stored an object whole has already searched, which is false for a client that sends no deltas.
     */
    private static final class SearchingWriter extends PackWriter {
        /** JGit drops that assumption when it reuses no deltas. This writer only selects representations, and writes nothing. */
        private final PackWriter withoutDeltaReuse;

        SearchingWriter(ObjectReader reader) {
            super(JGitSetup.searchingForDeltas(), reader);
            PackConfig config = JGitSetup.packing();
            config.setReuseDeltas(false);
            this.withoutDeltaReuse = new PackWriter(config, reader);
        }

        @Override
        public boolean select(ObjectToPack object, StoredObjectRepresentation stored) {
            return stored.getFormat() == StoredObjectRepresentation.PACK_WHOLE
                    ? withoutDeltaReuse.select(object, stored)
                    : super.select(object, stored);
        }

        @Override
        public void close() {
            withoutDeltaReuse.close();
            super.close();
        }
    }

    /** Stops a walk at the known commits. If they were marked uninteresting instead, JGit would walk on and trust commit dates. */
    private static RevFilter stopAt(ObjectIdSet known) {
        return new RevFilter() {

            @Override
            public boolean include(RevWalk walk, RevCommit commit) {
                boolean unknown = !known.contains(commit);
                if (!unknown) {
                    Stream.of(commit.getParents()).forEach(parent -> parent.add(RevFlag.SEEN));
                }
                return unknown;
            }

            @Override
            public boolean requiresCommitBody() {
                return false;
            }

            @Override
            public RevFilter clone() {
                return this;
            }
        };
    }
}

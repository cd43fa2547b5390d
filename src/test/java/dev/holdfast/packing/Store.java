package dev.holdfast.packing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.HandmadePack;
import dev.holdfast.storage.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;

/** A bare repository whose objects are all in packs, with stock Git to fill and to judge it. */
final class Store {
    final Git git = Git.init("", "--bare");
    /** How many objects its rewrites have had JGit load. */
    int loads;

    private final Path packs = git.directory().resolve("objects/pack");

    /** A thin pack is completed with its bases, as a push's is. Git takes the options of {@code pack-objects}. */
    void receive(Git from, List<String> revisions, String... options) {
        String command = "!git pack-objects -q --revs --stdout %s | git --git-dir='%s' index-pack --stdin --fix-thin"
                .formatted(String.join(" ", options), git.directory());
        from.pipe(lines(revisions), "-c", "alias.send=" + command, "send");
    }

    void receive(HandmadePack pack) {
        git.pipe(pack.bytes(), "index-pack", "--stdin");
    }

    Store rewrite(List<String> branches, List<String> otherRoots) throws IOException {
        List<Rewrite.Source> sources = new ArrayList<>();
        for (Path index : files(".idx")) {
            sources.add(new Rewrite.Source(
                    Path.of(index.toString().replace(".idx", ".pack")), PackIndex.open(index.toFile())));
        }
        try (FileRepository repository = open();
                ObjectReader reader = repository.newObjectReader()) {
            Rewrite rewrite = new Rewrite(sources, counting(reader), ids(branches), ids(otherRoots));
            Store result = new Store();
            String name = "pack-" + "0".repeat(40);
            DurableFiles.write(result.packs.resolve(name + ".pack"), rewrite::writePack);
            DurableFiles.write(result.packs.resolve(name + ".idx"), rewrite::writeIndex);
            DurableFiles.write(result.packs.resolve(name + ".bitmap"), rewrite::writeBitmaps);
            return result;
        }
    }

    /** Git leaves it read-only. */
    void replacePack(byte[] content) throws IOException {
        Path pack = file(".pack");
        Files.delete(pack);
        Files.write(pack, content);
    }

    FileRepository open() throws IOException {
        return new FileRepository(git.directory().toFile());
    }

    List<Path> files(String extension) throws IOException {
        try (Stream<Path> files = Files.list(packs)) {
            return files.filter(file -> file.toString().endsWith(extension))
                    .sorted()
                    .toList();
        }
    }

    Path file(String extension) throws IOException {
        return files(extension).get(0);
    }

    /** Git checks the one pack's every object against its ID, and the index against the pack. */
    List<Entry> verifiedEntries() throws IOException {
        return git.run("verify-pack", "--verbose", file(".idx").toString())
                .lines()
                .filter(line -> line.matches("[0-9a-f]{40} .*"))
                .map(line -> line.split(" +"))
                .map(fields -> new Entry(fields[0], fields[1], fields.length > 5 ? Integer.parseInt(fields[5]) : 0))
                .toList();
    }

    record Entry(String id, String type, int depth) {}

    static Set<String> reachable(Git git, Collection<String> roots, String... options) {
        Stream<String> walk = Stream.of("rev-list", "--objects", "--no-object-names", "--stdin");
        return git.pipe(lines(roots), Stream.concat(walk, Stream.of(options)).toArray(String[]::new))
                .lines()
                .collect(Collectors.toSet());
    }

    private ObjectReader counting(ObjectReader reader) {
        return new ObjectReader.Filter() {
            @Override
            protected ObjectReader delegate() {
                return reader;
            }

            @Override
            public ObjectLoader open(AnyObjectId id) throws IOException {
                loads++;
                return reader.open(id);
            }
        };
    }

    private static byte[] lines(Collection<String> lines) {
        return (String.join("\n", lines) + "\n").getBytes(UTF_8);
    }

    private static List<ObjectId> ids(List<String> shas) {
        return shas.stream().map(ObjectId::fromString).toList();
    }
}

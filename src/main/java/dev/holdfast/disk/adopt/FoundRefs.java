package dev.holdfast.disk.adopt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.commons.io.function.IOConsumer.forEach;

import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.RefDatabase;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;

/**
 * The refs of a repository that is to be adopted, as Holdfast will store them. A symbolic ref becomes an ordinary ref, and a keep-around
 * ref becomes a pin. This class parses loose and packed refs itself, because JGit skips a ref that it cannot read, and guesses at a name
 * that is not UTF-8.
 */
public final class FoundRefs {
    private static final String SYMBOLIC = "ref:";
    private static final int MAX_DEPTH = 5;

    private final NavigableMap<String, ObjectId> ordinary =
            new TreeMap<>(Comparator.comparing((String name) -> name.getBytes(UTF_8), Arrays::compareUnsigned));
    private final NavigableSet<ObjectId> pinned = new TreeSet<>();
    private final Map<String, ObjectId> misnamed = new TreeMap<>();
    private final Map<String, String> symbolic = new TreeMap<>();
    private final List<String> remarks = new ArrayList<>();
    private String head = "";

    FoundRefs(BareRepository repository) throws IOException {
        if (repository.reftable()) {
            readTables(repository.directory());
        } else {
            readPacked(repository.directory().resolve(Constants.PACKED_REFS));
            readLoose(repository.directory());
        }
        resolveSymbolic();
        requireStorable();
    }

    /** All refs but the keep-around refs, in the byte order of their names. */
    public NavigableMap<String, ObjectId> ordinary() {
        return ordinary;
    }

    /** The commits to pin. */
    public NavigableSet<ObjectId> pinned() {
        return pinned;
    }

    /** HEAD's branch. If HEAD names none, then {@code main}, {@code master} or the first branch, whichever exists. */
    public Optional<String> defaultBranch() {
        Stream<String> existing = Stream.concat(
                        Stream.of("refs/heads/main", "refs/heads/master"), ordinary.keySet().stream())
                .filter(ordinary::containsKey);
        return Stream.concat(Stream.of(head), existing)
                .filter(name ->
                        name.startsWith(Constants.R_HEADS) && nameError(name).isEmpty())
                .map(name -> name.substring(Constants.R_HEADS.length()))
                .findFirst();
    }

    List<String> remarks() {
        return remarks;
    }

    /** The keep-around refs that do not point at the SHA in their name. */
    Map<String, ObjectId> misnamed() {
        return misnamed;
    }

    /** Pins each misnamed ref's value, and also the SHA in its name if that is a complete commit. Either may have been meant. */
    void pinMisnamed(Predicate<ObjectId> isWholeCommit) {
        misnamed.forEach((name, value) -> {
            pinned.add(value);
            Optional<ObjectId> also = shaInName(name).filter(isWholeCommit);
            also.ifPresent(pinned::add);
            remarks.add(name + " pointed at " + value.name() + ", which is pinned"
                    + (also.isPresent() ? ", as is the commit that it names." : "."));
        });
    }

    private void readTables(Path directory) throws IOException {
        FileRepositoryBuilder builder = new FileRepositoryBuilder().setGitDir(directory.toFile());
        try (FileRepository git = new FileRepository(builder.setBare().setup())) {
            RefDatabase refs = git.getRefDatabase();
            Ref current = refs.exactRef(Constants.HEAD);
            head = current == null ? "" : current.getTarget().getName();
            for (Ref ref : refs.getRefsByPrefix(Constants.R_REFS)) {
                String name = ref.getName();
                if (!name.startsWith(RefName.KEEP_AROUND) && refs.exactRef(name) == null) {
                    throw unstorable(name, "is not UTF-8");
                }
                String target = ref.getTarget().getName();
                put(name, ref.isSymbolic() ? SYMBOLIC + target : ObjectId.toString(ref.getObjectId()));
            }
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
            throw BareRepository.refused("has reftables that cannot be read");
        }
    }

    private void readPacked(Path file) throws IOException {
        if (Files.notExists(file)) {
            return;
        }
        try (BufferedReader lines = new BufferedReader(new InputStreamReader(Files.newInputStream(file), UTF_8))) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                int space = line.indexOf(' ');
                if (space > 0 && !line.startsWith("#")) {
                    put(line.substring(space + 1), line.substring(0, space));
                } else if (!line.isBlank() && !line.startsWith("#") && !line.startsWith("^")) {
                    throw BareRepository.refused("has a packed-refs file that cannot be read");
                }
            }
        }
    }

    private void readLoose(Path directory) throws IOException {
        String current = content(directory.resolve(Constants.HEAD));
        if (current.startsWith(SYMBOLIC)) {
            head = current.substring(SYMBOLIC.length()).strip();
        } else {
            remarks.add("HEAD named no branch.");
        }
        try (Stream<Path> files = Files.walk(directory.resolve("refs"))) {
            Stream<Path> refs = files.filter(
                    file -> Files.isRegularFile(file) && !file.toString().endsWith(".lock"));
            forEach(refs, file -> put(directory.relativize(file).toString(), content(file)));
        }
    }

    /** Records a ref. A later value replaces an earlier one, as a loose ref overrides a packed ref. */
    private void put(String name, String value) {
        if (value.startsWith(SYMBOLIC)) {
            ordinary.remove(name);
            symbolic.put(name, value.substring(SYMBOLIC.length()).strip());
        } else if (!ObjectId.isId(value)) {
            throw unstorable(name, "holds no SHA");
        } else if (!new RefName(name).reserved()) {
            ordinary.put(name, ObjectId.fromString(value));
        } else if (name.equals(RefName.KEEP_AROUND + value)) {
            misnamed.remove(name);
            pinned.add(ObjectId.fromString(value));
        } else {
            shaInName(name).ifPresent(pinned::remove);
            misnamed.put(name, ObjectId.fromString(value));
        }
    }

    private void resolveSymbolic() {
        symbolic.forEach((name, first) -> {
            String target = first;
            for (int depth = 0; depth < MAX_DEPTH; depth++) {
                target = symbolic.getOrDefault(target, target);
            }
            ObjectId value = shaInName(target).filter(pinned::contains).orElse(ordinary.get(target));
            if (value == null) {
                remarks.add(name + " was a symbolic ref to " + first + ", which does not exist, and is dropped.");
            } else {
                put(name, value.name());
                remarks.add(name + " was a symbolic ref to " + first + ", and now stays at " + value.name() + ".");
            }
        });
    }

    private void requireStorable() {
        for (String name : ordinary.keySet()) {
            nameError(name).ifPresent(why -> {
                throw unstorable(name, why);
            });
            String below = ordinary.ceilingKey(name + "/");
            if (below != null && below.startsWith(name + "/")) {
                throw unstorable(name, "clashes with " + below);
            }
        }
    }

    private static Optional<String> nameError(String name) {
        try {
            Input.refName("its name", name);
            return name.contains("\uFFFD") ? Optional.of("is not UTF-8") : Optional.empty();
        } catch (Problem invalid) {
            return Optional.of("is not valid: " + invalid.detail().replaceFirst("\\.$", ""));
        }
    }

    private static Optional<ObjectId> shaInName(String name) {
        return new RefName(name).namedCommit().map(Sha::objectId);
    }

    private static String content(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(2 * RefName.MAX_BYTES), UTF_8).strip();
        }
    }

    static Problem unstorable(String name, String why) {
        return BareRepository.refused("has the ref " + name + ", which " + why + ". Repair or delete that ref")
                .with("ref", name);
    }
}

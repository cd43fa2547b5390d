package dev.holdfast.feature.backup.staging;

import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.ObjectType;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryClaim;
import dev.holdfast.replication.create.HistoryLoader;
import dev.holdfast.store.refs.RefsTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;
import org.jspecify.annotations.Nullable;

/**
 * The refs that a plain bundle or another server lists, checked as those of a push are. A keep-around ref becomes a pin. A ref that
 * cannot be stored is refused with {@code invalid_argument}. Not thread-safe.
 */
public final class ForeignRefs {
    /** What a ref takes besides its name: its entries in the maps here, its SHA, and its line in a request for the objects. */
    private static final int BYTES_PER_REF = 400;

    private static final String MAIN = Constants.R_HEADS + "main";
    private static final String MASTER = Constants.R_HEADS + Constants.MASTER;

    private final NavigableMap<String, Sha> refs = new TreeMap<>();
    private final List<RefsTable.Ref> ordinary = new ArrayList<>();
    private final Set<Sha> pinned = new LinkedHashSet<>();
    private final MemoryClaim memory;
    private @Nullable Sha head;
    private String headBranch = "";

    public ForeignRefs(MemoryClaim memory) {
        this.memory = memory;
    }

    /** Adds a ref, or {@code HEAD}. In the name, U+FFFD stands for bytes that were not UTF-8. */
    public void add(String name, Sha sha) {
        if (name.equals(Constants.HEAD)) {
            head = sha;
            return;
        }
        requireValid(name);
        memory.take(BYTES_PER_REF + 2L * name.length());
        Sha earlier = refs.put(name, sha);
        if (earlier != null && !earlier.equals(sha)) {
            throw refused(name, "is listed twice");
        }
    }

    /** Says which ref {@code HEAD} names. */
    public void headIs(String name) {
        headBranch = name;
    }

    /** If there is a {@code HEAD} but no branch, this makes one, so that the history of {@code HEAD} is not lost. */
    public void ensureBranch() {
        if (head != null && branches().findAny().isEmpty()) {
            add(MAIN, head);
        }
    }

    /** The objects that the refs point at, each once. */
    public List<Sha> tips() {
        return refs.values().stream().distinct().toList();
    }

    /** Blocks. Checks the refs against the objects that came with them. The store is closed, so a ref's object proves its history. */
    public void check(ObjectStore objects) throws IOException {
        Map<Sha, ObjectType> types = objects.find(tips());
        for (Map.Entry<String, Sha> ref : refs.entrySet()) {
            RefName name = new RefName(ref.getKey());
            requireTarget(name, ref.getValue(), types.get(ref.getValue()));
            if (name.reserved()) {
                pin(name, ref.getValue(), objects);
            } else {
                RefsTable.clashingName(refs.navigableKeySet(), name.value()).ifPresent(other -> {
                    throw refused(name.value(), "cannot exist beside " + quote(other));
                });
                ordinary.add(new RefsTable.Ref(name, ref.getValue()));
            }
        }
    }

    /** The branch that {@code HEAD} names, or else one that is where {@code HEAD} is, or else any. A customary name comes first. */
    Optional<String> defaultBranch() {
        Stream<String> named = branches().filter(headBranch::equals);
        Stream<String> atHead = branches().filter(name -> Objects.equals(refs.get(name), head));
        return Stream.concat(named, Stream.concat(atHead, branches()))
                .findFirst()
                .map(name -> name.substring(Constants.R_HEADS.length()));
    }

    HistoryLoader.Source chunks() {
        return HistoryLoader.Source.of(ordinary.stream(), pinned.stream());
    }

    private Stream<String> branches() {
        return Stream.concat(Stream.of(MAIN, MASTER).filter(refs::containsKey), refs.keySet().stream())
                .filter(name -> name.startsWith(Constants.R_HEADS));
    }

    /** If the ref's name is that of another commit, either may have been meant. So both are pinned, as adoption does. */
    private void pin(RefName name, Sha commit, ObjectStore objects) throws IOException {
        pinned.add(commit);
        Sha named = name.namedCommit().orElse(commit);
        if (!named.equals(commit) && objects.find(List.of(named)).get(named) == ObjectType.COMMIT) {
            pinned.add(named);
        }
    }

    private static void requireValid(String name) {
        if (name.contains("\uFFFD")) {
            throw refused(name, "is not valid: its name must be UTF-8");
        }
        try {
            Input.refName("its name", name);
        } catch (Problem invalid) {
            throw refused(name, "is not valid: " + invalid.detail().replaceFirst("\\.$", ""));
        }
    }

    private static void requireTarget(RefName name, Sha sha, @Nullable ObjectType type) {
        if (type == null) {
            throw refused(name.value(), "points at " + sha + ", which is not in the pack");
        }
        if (type != ObjectType.COMMIT && (name.branch() || name.reserved())) {
            throw refused(name.value(), "must point at a commit, and " + sha + " is a " + EnumLabels.of(type));
        }
    }

    private static Problem refused(String name, String why) {
        return ErrorCode.INVALID_ARGUMENT.because("The ref " + quote(name) + " " + why + ".");
    }

    /** The name is not shortened, since an import could not find a part of its credentials in it. */
    private static String quote(String name) {
        return name.replaceAll("\\p{Cc}", "?");
    }
}

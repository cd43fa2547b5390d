package dev.holdfast.feature.editing;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Input;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * Changes to files, checked, in the order in which they are made. They travel between nodes as JSON.
 *
 * @param field the request's name for the list, for error messages
 */
public record FileActionList(String field, List<FileAction> actions) {
    /** What an action takes as JSON, without its paths and its content. */
    private static final int BYTES_PER_ACTION = 150;

    /** A list that is left out counts as empty. */
    public static FileActionList check(String field, @Nullable List<@Nullable FileActionInput> given) {
        List<FileAction> actions = new ArrayList<>();
        for (int i = 0; given != null && i < given.size(); i++) {
            String item = field + "[" + i + "]";
            actions.add(Input.required(item, given.get(i)).check(item + "."));
        }
        return new FileActionList(field, actions);
    }

    /** The stored files that the actions name by their SHA. */
    public List<Sha> blobs() {
        return actions.stream()
                .flatMap(action -> Stream.ofNullable(action.storedBlob()))
                .distinct()
                .toList();
    }

    /** The paths that the actions write or remove. */
    public Set<TreePath> paths() {
        return actions.stream()
                .flatMap(action -> Stream.concat(Stream.of(action.path()), Stream.ofNullable(action.from())))
                .collect(Collectors.toSet());
    }

    /** About how many bytes the actions take as JSON. */
    public long size() {
        return actions.stream()
                .mapToLong(action -> BYTES_PER_ACTION
                        + action.path().octets().length()
                        + (action.from() == null ? 0 : action.from().octets().length())
                        + (action.base64() == null ? 0 : action.base64().length()))
                .sum();
    }

    /**
     * Makes the changed trees among the read's drafts, and returns the new root. Null stands for an empty tree. An action that does not
     * fit the tree, as the earlier actions have left it, fails with {@code invalid_argument}.
     */
    public ObjectId applyTo(ReadContext read, @Nullable ObjectId tree) throws IOException {
        return applySome(read, tree, IntStream.range(0, actions.size()).boxed().toList());
    }

    /** As {@link #applyTo}, for only the actions at these places in the list. */
    public ObjectId applySome(ReadContext read, @Nullable ObjectId tree, List<Integer> places) throws IOException {
        if (places.isEmpty() && tree != null) {
            return tree;
        }
        try (TreeEditor editor = new TreeEditor(read, tree)) {
            for (int i : places) {
                actions.get(i).applyTo(read, editor, field + "[" + i + "].");
            }
            return editor.write();
        }
    }
}

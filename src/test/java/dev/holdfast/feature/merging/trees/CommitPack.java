package dev.holdfast.feature.merging.trees;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import dev.holdfast.feature.merging.trees.Snapshot.Item;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.HandmadePack;
import dev.holdfast.harness.Repo;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;

/** Commits that are written byte by byte, because Git's commands make no empty directories or odd modes, and are pushed all at once. */
final class CommitPack {
    private final HandmadePack pack = new HandmadePack();
    private final ObjectInserter.Formatter ids = new ObjectInserter.Formatter();
    private final Set<ObjectId> written = new HashSet<>();
    private final List<String> commits = new ArrayList<>();

    String commit(Snapshot files, String... parents) {
        return commit(files, commits.size(), List.of(parents));
    }

    String commit(Snapshot files, int second, List<String> parents) {
        String person = "Test <test@example.invalid> " + (1_700_000_000 + second) + " +0000\n";
        String commit = "tree " + tree(files) + "\n"
                + parents.stream().map(parent -> "parent " + parent + "\n").collect(joining())
                + "author " + person + "committer " + person + "\n" + commits.size() + "\n";
        commits.add(write(Constants.OBJ_COMMIT, commit.getBytes(ISO_8859_1)).name());
        return commits.get(commits.size() - 1);
    }

    String tree(Snapshot files) {
        return tree(files, "", files.items).name();
    }

    /** Gives all the commits to a bare Git repository and to the store, below one commit on {@code main}. */
    void push(Git git, Repo repo) {
        List<String> all = List.copyOf(commits);
        String tip = commit(new Snapshot());
        for (int from = 0; from < all.size(); from += 100) {
            List<String> parents = new ArrayList<>(all.subList(from, Math.min(all.size(), from + 100)));
            parents.add(tip);
            tip = commit(new Snapshot(), commits.size(), parents);
        }
        git.pipe(pack.bytes(), "index-pack", "--stdin");
        git.run("-c", "pack.window=0", "push", "--quiet", repo.url(), tip + ":refs/heads/main");
    }

    private ObjectId tree(Snapshot files, String prefix, SortedMap<String, Item> items) {
        Map<String, byte[]> entries = new TreeMap<>();
        items.forEach((path, item) -> {
            String name = path.substring(prefix.length()).split("/", 2)[0];
            if (path.equals(prefix + name)) {
                entries.put(item.mode().equals(Snapshot.TREE) ? name + "/" : name, entry(item.mode(), name, id(item)));
            } else if (!entries.containsKey(name + "/")) {
                String mode = files.padsModes && name.equals("c") ? "0" + Snapshot.TREE : Snapshot.TREE;
                entries.put(
                        name + "/", entry(mode, name, tree(files, prefix + name + "/", files.below(prefix + name))));
            }
        });
        ByteArrayOutputStream tree = new ByteArrayOutputStream();
        entries.values().forEach(tree::writeBytes);
        return write(Constants.OBJ_TREE, tree.toByteArray());
    }

    private ObjectId id(Item item) {
        return switch (item.mode()) {
            case Snapshot.TREE ->
                item.content().isEmpty() ? write(Constants.OBJ_TREE, new byte[0]) : ObjectId.fromString(item.content());
            case Snapshot.SUBMODULE -> ids.idFor(Constants.OBJ_COMMIT, item.bytes());
            default -> write(Constants.OBJ_BLOB, item.bytes());
        };
    }

    private static byte[] entry(String mode, String name, ObjectId id) {
        byte[] entry = (mode + " " + name + "\0".repeat(1 + Constants.OBJECT_ID_LENGTH)).getBytes(ISO_8859_1);
        id.copyRawTo(entry, entry.length - Constants.OBJECT_ID_LENGTH);
        return entry;
    }

    private ObjectId write(int type, byte[] content) {
        ObjectId id = ids.idFor(type, content);
        if (written.add(id)) {
            pack.whole(type, content.length, content);
        }
        return id;
    }
}

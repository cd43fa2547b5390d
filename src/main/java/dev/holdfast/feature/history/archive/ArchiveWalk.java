package dev.holdfast.feature.history.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.TreeScan;
import dev.holdfast.platform.errors.ErrorCode;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.commons.io.function.IOConsumer;
import org.eclipse.jgit.lib.ObjectId;

/**
 * Lists the entries of an archive in Git's order, and refuses a tree whose names are not safe to unpack. As in Git, a directory is listed
 * only once something other than a directory is found below it, even if that is then left out as {@code export-ignore}.
 */
final class ArchiveWalk {
    /** This counts every entry that is looked at, so it also ends a walk through billions of empty or ignored ones. */
    private static final int MAX_ENTRIES = 1_000_000;

    /** A name in a hash set, beyond its characters. */
    private static final int BYTES_PER_NAME = 100;

    private final ReadContext read;
    private final String prefix;
    private final String only;
    private final IOConsumer<ArchiveEntry> visitor;

    /** The directories on the way to the current entry, with the innermost last. */
    private final Deque<Directory> open = new ArrayDeque<>();

    private static final class Directory {
        /** Empty for the root, and otherwise with a slash at its end. */
        final String path;

        final Attributes attributes;
        final SafeNames names = new SafeNames();
        long claimed;
        boolean listed;

        Directory(String path, Attributes attributes) {
            this.path = path;
            this.attributes = attributes;
            this.claimed = attributes.claimed();
            this.listed = path.isEmpty();
        }
    }

    ArchiveWalk(ReadContext read, ArchiveHandler.Options options, IOConsumer<ArchiveEntry> visitor) {
        this.read = read;
        this.prefix = options.prefix();
        this.only = options.path().isRoot() ? "" : options.path().octets() + "/";
        this.visitor = visitor;
    }

    void run(ObjectId root) throws IOException {
        if (prefix.endsWith("/")) {
            visitor.accept(ArchiveEntry.directory(prefix));
        }
        open.addLast(new Directory("", Attributes.ofRoot(read, root)));
        TreeScan scan = new TreeScan(read, new TreePath(""), root);
        for (int entries = 1; scan.next(); entries++) {
            if (entries > MAX_ENTRIES) {
                throw ErrorCode.TOO_LARGE.because(
                        "An archive may have at most 1,000,000 entries. Ask for one directory, or fetch the commit with git.");
            }
            visit(scan);
        }
        leaveDirectoriesLongerThan(-1);
    }

    private void visit(TreeScan scan) throws IOException {
        String path = scan.path().octets();
        String name = new String(scan.name(), ISO_8859_1);
        leaveDirectoriesLongerThan(path.length() - name.length());
        String asDirectory = path + "/";
        if (!asDirectory.startsWith(only) && !(scan.isDirectory() && only.startsWith(asDirectory))) {
            scan.skipContent();
            return;
        }
        Directory parent = open.getLast();
        ArchiveEntry.Kind kind = ArchiveEntry.Kind.of(scan.mode());
        boolean directory = kind == ArchiveEntry.Kind.DIRECTORY;
        ArchiveEntry entry = new ArchiveEntry(
                prefix + (directory ? asDirectory : path), kind, scan.id(), parent.attributes.of(path, directory));
        if (!scan.isDirectory()) {
            listOpenDirectories();
        }
        if (entry.has("export-ignore")) {
            scan.skipContent();
            return;
        }
        read.memory().take(BYTES_PER_NAME + name.length());
        parent.claimed += BYTES_PER_NAME + name.length();
        // A prefix that does not end with a slash becomes a part of the names in the root.
        parent.names.require(parent.path.isEmpty() ? prefix.substring(prefix.lastIndexOf('/') + 1) : "", name, entry);
        if (scan.isDirectory()) {
            open.addLast(new Directory(asDirectory, parent.attributes.below(asDirectory, scan.id())));
        } else {
            visitor.accept(entry);
        }
    }

    private void listOpenDirectories() throws IOException {
        if (open.getLast().listed) {
            return;
        }
        for (Directory directory : open) {
            if (!directory.listed) {
                directory.listed = true;
                visitor.accept(ArchiveEntry.directory(prefix + directory.path));
            }
        }
    }

    private void leaveDirectoriesLongerThan(int length) {
        while (!open.isEmpty() && open.getLast().path.length() > length) {
            read.memory().giveBack(open.removeLast().claimed);
        }
    }
}

package dev.holdfast.feature.history.search;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.TreeScan;
import dev.holdfast.feature.history.Trees;
import dev.holdfast.platform.http.Page;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;

/**
 * Collects one page of hits, file by file in Git's order. A page ends at the first hit that it has no room for. The next page begins at
 * that hit's file and line, so it reads none of the files before.
 */
final class TreeSearch {
    private static final int MAX_PAGE_CHARACTERS = 1 << 20;

    /** A line's number, and its file's position in the scan. */
    private static final Pattern POSITION = Pattern.compile("([1-9]\\d{0,17})@(.*)");

    private final ReadContext read;
    private final SearchHandler.Search search;
    private final LineFinder finder;
    private final List<SearchHit> hits = new ArrayList<>();
    private int characters;

    /** The line of the first hit that did not fit, or 0 while the page has room. */
    private long nextLine;

    TreeSearch(ReadContext read, SearchHandler.Search search) {
        this.read = read;
        this.search = search;
        this.finder = new LineFinder(search.query(), read.memory(), read::checkLimit);
    }

    SearchHandler.SearchPage page() throws IOException {
        boolean resumed = !search.position().isEmpty();
        Matcher position = POSITION.matcher(resumed ? search.position() : "1@");
        if (!position.matches()) {
            throw Page.badCursor();
        }
        long firstLine = Long.parseLong(position.group(1));
        Optional<Trees.Entry> top = Trees.find(read.reader(), read.tree(search.commit()), search.path());
        if (top.isEmpty()) {
            return pageEndingIn("");
        }
        if (!top.get().isDirectory()) {
            searchEntry(search.path(), top.get().mode(), top.get().id(), firstLine);
            return pageEndingIn("");
        }
        TreeScan scan = new TreeScan(read, search.path(), top.get().id());
        if (resumed) {
            scan.seek(position.group(2));
            searchEntry(scan.path(), scan.mode(), scan.id(), firstLine);
        }
        while (nextLine == 0 && scan.next()) {
            searchEntry(scan.path(), scan.mode(), scan.id(), 1);
        }
        return pageEndingIn(scan.position());
    }

    private SearchHandler.SearchPage pageEndingIn(String file) {
        return new SearchHandler.SearchPage(hits, nextLine == 0 ? null : nextLine + "@" + file);
    }

    /** As in Git, symbolic links and submodules are not searched. */
    private void searchEntry(TreePath path, FileMode mode, ObjectId id, long firstLine) throws IOException {
        if ((mode.getBits() & FileMode.TYPE_MASK) != FileMode.TYPE_FILE) {
            return;
        }
        try (TextBlocks file = new TextBlocks(read, path, id)) {
            while (nextLine == 0 && file.next()) {
                searchBlock(path, file, firstLine);
            }
            if (nextLine != 0) {
                file.verifyRest();
            }
        }
    }

    private void searchBlock(TreePath path, TextBlocks file, long firstLine) {
        finder.reset(file.bytes(), file.startOfLine(firstLine), file.length());
        while (nextLine == 0 && finder.next()) {
            long line = file.lineAt(finder.start());
            if (hits.size() == search.limit() || characters >= MAX_PAGE_CHARACTERS) {
                nextLine = line;
            } else {
                SearchHit hit = SearchHit.of(path, line, file.bytes(), finder.start(), finder.end());
                read.memory().take(4L * hit.characters());
                characters += hit.characters();
                hits.add(hit);
            }
        }
    }
}

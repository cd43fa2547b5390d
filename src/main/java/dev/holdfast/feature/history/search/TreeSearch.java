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
import java.util.concurrent.Executor;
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

    /** Of paths and positions. That is some hundred files, and fewer if their paths are long. */
    private static final int BATCH_CHARACTERS = 8 << 10;

    /** A line's number, and its file's position in the scan. */
    private static final Pattern POSITION = Pattern.compile("([1-9]\\d{0,17})@(.*)");

    private final ReadContext read;
    private final SearchHandler.Search search;
    private final LineFinder finder;
    private final Executor assistants;
    private final List<SearchHit> hits = new ArrayList<>();
    private int characters;

    /** The line of the first hit that did not fit, or 0 while the page has room. */
    private long nextLine;

    private record File(TreePath path, ObjectId id, String position) {}

    TreeSearch(ReadContext read, SearchHandler.Search search, Executor assistants) {
        this.assistants = assistants;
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
            if (isSearched(top.get().mode())) {
                searchFile(search.path(), top.get().id(), firstLine);
            }
            return pageEndingIn("");
        }
        TreeScan scan = new TreeScan(read, search.path(), top.get().id());
        if (resumed) {
            scan.seek(position.group(2));
            if (isSearched(scan.mode())) {
                searchFile(scan.path(), scan.id(), firstLine);
            }
        }
        return pageEndingIn(nextLine == 0 ? searchRest(scan) : scan.position());
    }

    /** Returns the position of the file in which the page became full, if it did. */
    private String searchRest(TreeScan scan) throws IOException {
        try (FileScreen screen = new FileScreen(read, finder.withoutPattern(), assistants)) {
            for (List<File> batch = nextBatch(scan); !batch.isEmpty(); batch = nextBatch(scan)) {
                screen.begin(batch.stream().map(File::id).toList());
                for (int i = 0; i < batch.size(); i++) {
                    File file = batch.get(i);
                    if (!screen.rulesOut(i)) {
                        searchFile(file.path(), file.id(), 1);
                    }
                    if (nextLine != 0) {
                        return file.position();
                    }
                }
            }
        }
        return "";
    }

    private static List<File> nextBatch(TreeScan scan) throws IOException {
        List<File> batch = new ArrayList<>();
        for (int characters = 0; characters < BATCH_CHARACTERS && scan.next(); ) {
            if (isSearched(scan.mode())) {
                File file = new File(scan.path(), scan.id(), scan.position());
                characters += file.path().octets().length() + file.position().length();
                batch.add(file);
            }
        }
        return batch;
    }

    /** As in Git, symbolic links and submodules are not searched. */
    private static boolean isSearched(FileMode mode) {
        return (mode.getBits() & FileMode.TYPE_MASK) == FileMode.TYPE_FILE;
    }

    private SearchHandler.SearchPage pageEndingIn(String file) {
        return new SearchHandler.SearchPage(hits, nextLine == 0 ? null : nextLine + "@" + file);
    }

    private void searchFile(TreePath path, ObjectId id, long firstLine) throws IOException {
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

package dev.holdfast.feature.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Unchecked;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Two clients that run the same commands, one against Holdfast and one against stock Git, and must end alike. */
final class TwinClones {
    private static final String URL = "<url>";

    /** Git's server may filter out an object that a ref names, and its client then fails. Holdfast must send that object. */
    private static final Pattern OMITTED = Pattern.compile("bad (?:object|revision) '?(\\p{XDigit}{40})");

    private final Git source;
    private final String holdfastUrl;
    private final String stockUrl;
    private final Git ours = Git.empty(Node.ADMIN_TOKEN);
    private final Git theirs = Git.empty("");
    private final List<String> story;
    private long filters;
    private boolean filtersByPath;
    private boolean fetched;
    private boolean tags;
    private boolean parted;

    private record Outcome(Git.Result result, List<String> refs, List<String> shallow, Set<String> objects) {}

    /** Each command is added to the story, which a failure prints. */
    TwinClones(Git source, String holdfastUrl, String stockUrl, List<String> story) {
        this.source = source;
        this.holdfastUrl = holdfastUrl;
        this.stockUrl = stockUrl;
        this.story = story;
    }

    /** False if there is no clone to go on with. */
    boolean cloneWith(int protocol, List<String> options) {
        filters =
                options.stream().filter(option -> option.startsWith("--filter")).count();
        tags = !options.contains("--no-tags");
        filtersByPath = options.stream().anyMatch(option -> option.matches("--filter=(tree:[1-9]|sparse).*"));
        return run(
                protocol,
                List.of("clone", "--template=", "--no-checkout", "--separate-git-dir=git", URL, "work"),
                options);
    }

    boolean fetchWith(int protocol, List<String> options) {
        fetched = true;
        tags |= options.contains("--tags");
        // Git unpacks a small pack, and fsck has one exit code for a flaw in a pack and another for the same flaw
        // outside.
        return run(protocol, List.of("-c", "fetch.unpackLimit=1", "--git-dir=git", "fetch", "--force"), options);
    }

    /** Whether Git has failed by its own fault, so that the clients can be compared no further. */
    boolean parted() {
        return parted;
    }

    List<String> shallow() {
        return shallow(theirs);
    }

    /** Git's fsck finds fault with dates before 1970, so its exit code and its findings are compared. */
    void checkAlike() {
        if (!parted) {
            assertThat(fsck(ours)).as("fsck after %s", this).isEqualTo(fsck(theirs));
        }
    }

    @Override
    public String toString() {
        return String.join("\n", story) + "\n";
    }

    private boolean run(int protocol, List<String> start, List<String> options) {
        List<String> command = Stream.of(List.of("-c", "protocol.version=" + protocol), start, options)
                .flatMap(List::stream)
                .toList();
        story.add("git " + String.join(" ", command));
        CompletableFuture<Outcome> stock = CompletableFuture.supplyAsync(() -> outcome(theirs, stockUrl, command));
        Outcome actual = outcome(ours, holdfastUrl, command);
        Outcome expected = stock.join();
        String what =
                "%s\nFrom Holdfast:\n%s\nFrom Git:\n%s".formatted(this, actual.result.err(), expected.result.err());
        Matcher omitted = OMITTED.matcher(expected.result.err());
        if (filters > 0 && actual.result.succeeded() && !expected.result.succeeded() && omitted.find()) {
            assertThat(actual.objects).as("objects after %s", what).contains(omitted.group(1));
            parted = true;
            return false;
        }
        assertThat(actual.result.succeeded()).as("success of %s", what).isEqualTo(expected.result.succeeded());
        assertThat(actual.shallow).as("the shallow file after %s", what).isEqualTo(expected.shallow);
        if (!actual.refs.equals(expected.refs) || !actual.objects.equals(expected.objects)) {
            Set<String> open = leftOpen();
            open.retainAll(differing(actual.objects, expected.objects));
            open.addAll(tagsOf(open));
            assertThat(refsWithout(actual.refs, open))
                    .as("refs after %s", what)
                    .isEqualTo(refsWithout(expected.refs, open));
            assertThat(without(expected.objects, actual.objects, open))
                    .as("objects missing after %s", what)
                    .isEmpty();
            assertThat(without(actual.objects, expected.objects, open))
                    .as("surplus objects after %s", what)
                    .isEmpty();
        }
        return expected.result.succeeded();
    }

    private static Outcome outcome(Git client, String url, List<String> command) {
        Git.Result result = client.attempt(
                command.stream().map(word -> word.replace(URL, url)).toArray(String[]::new));
        if (!result.succeeded() && command.contains("clone")) {
            return new Outcome(result, List.of(), List.of(), Set.of());
        }
        return new Outcome(
                result,
                client.run("--git-dir=git", "for-each-ref", "--format=%(objectname) %(refname)")
                        .lines()
                        .toList(),
                shallow(client),
                client.run("--git-dir=git", "cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
                        .lines()
                        .collect(Collectors.toSet()));
    }

    private static List<String> shallow(Git client) {
        Path file = client.directory().resolve("git/shallow");
        return Files.exists(file)
                ? Unchecked.get(() -> Files.readAllLines(file)).stream()
                        .sorted()
                        .toList()
                : List.of();
    }

    private List<String> fsck(Git client) {
        Git.Result result = client.attempt("--git-dir=git", "fsck", "--no-dangling");
        return Stream.concat(
                        Stream.of("exit code " + result.status()),
                        (result.out() + result.err()).lines().sorted().distinct())
                .toList();
    }

    /**
     * The trees and files that a partial clone may have or lack, because Git judges an object by the way on which it meets it first.
     * A clone under one filter by depth or path has none. Otherwise they are:
     *
     * <ul>
     *   <li>those of the history that a tag leads to as well. Git may filter out the tag's own target, which its client then fetches
     *       under another filter, while Holdfast always sends it;
     *   <li>those at several paths, under a filter by depth or path. Holdfast sends one that passes at any path.
     * </ul>
     */
    private Set<String> leftOpen() {
        Set<String> open = new HashSet<>();
        if (filters == 0 || (filters == 1 && filtersByPath && !fetched)) {
            return open;
        }
        Map<String, Set<String>> paths = pathsInHistory();
        if (tags) {
            open.addAll(tagged(paths.keySet()));
        }
        if (filtersByPath) {
            paths.keySet().stream()
                    .filter(object -> paths.get(object).size() > 1)
                    .forEach(open::add);
        }
        return open;
    }

    /** A client follows the tags of what it has. So where only one of the two has an object, only that one gets its tags. */
    private List<String> tagsOf(Set<String> objects) {
        String allTags = stored("tag").map(tag -> tag + "^{} " + tag + "\n").collect(Collectors.joining());
        return source.pipe(allTags.getBytes(UTF_8), "cat-file", "--batch-check=%(objectname) %(rest)")
                .lines()
                .map(line -> line.split(" ", 2))
                .filter(targetAndTag -> objects.contains(targetAndTag[0]))
                .map(targetAndTag -> targetAndTag[1])
                .toList();
    }

    private static Set<String> differing(Set<String> some, Set<String> others) {
        Set<String> differing = without(some, others, Set.of());
        differing.addAll(without(others, some, Set.of()));
        return differing;
    }

    /** Those of the objects that a tag leads to, with all that they hold. */
    private List<String> tagged(Set<String> objects) {
        String peeled = source.run("for-each-ref", "--format=%(objectname)^{}", "refs/tags") + "\n";
        String targets = source.pipe(peeled.getBytes(UTF_8), "cat-file", "--batch-check=%(objectname)")
                .lines()
                .filter(objects::contains)
                .map(object -> object + "\n")
                .collect(Collectors.joining());
        return source.pipe(targets.getBytes(UTF_8), "rev-list", "--stdin", "--objects", "--no-object-names")
                .lines()
                .toList();
    }

    /** Commits that a force-push has dropped count too. */
    private Map<String, Set<String>> pathsInHistory() {
        String commits = stored("commit").collect(Collectors.joining("\n", "", "\n"));
        Map<String, Set<String>> paths = new HashMap<>();
        source.pipe(
                        commits.getBytes(UTF_8),
                        "log --stdin --format=%T --raw -t -m --root --no-abbrev --no-renames".split(" ", -1))
                .lines()
                .map(line -> line.split("[ \t]", 6))
                .forEach(fields -> paths.computeIfAbsent(fields[fields.length > 1 ? 3 : 0], object -> new HashSet<>())
                        .add(fields.length > 1 ? fields[5] : ""));
        return paths;
    }

    private Stream<String> stored(String type) {
        return source.run("cat-file", "--batch-all-objects", "--batch-check=%(objecttype) %(objectname)")
                .lines()
                .filter(line -> line.startsWith(type + " "))
                .map(line -> line.substring(type.length() + 1));
    }

    private static List<String> refsWithout(List<String> refs, Set<String> objects) {
        return refs.stream()
                .filter(ref -> !objects.contains(ref.split(" ", 2)[0]))
                .toList();
    }

    private static Set<String> without(Set<String> objects, Set<String> these, Set<String> those) {
        Set<String> rest = new TreeSet<>(objects);
        rest.removeAll(these);
        rest.removeAll(those);
        return rest;
    }
}

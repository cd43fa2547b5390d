package dev.holdfast.feature.authoring;

import static dev.holdfast.feature.authoring.Author.ADA;
import static dev.holdfast.feature.authoring.Author.delete;
import static dev.holdfast.feature.authoring.Author.move;
import static dev.holdfast.feature.authoring.Author.put;
import static dev.holdfast.feature.authoring.Author.putBlob;
import static dev.holdfast.feature.authoring.Author.request;
import static dev.holdfast.feature.authoring.Author.sha;
import static dev.holdfast.feature.authoring.Author.with;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.io.ByteArrayOutputStream;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random actions, whose commits must have the SHAs that Git gives the same input. {@code -Dcommits.seeds=<n>} makes a longer run. */
class CommitsEqualGitIT {
    private static final int COMMITS = 25;

    /** Names that sort differently as files and as directories, or as bytes and as UTF-16. */
    private static final List<String> NAMES = List.of("a", "a.b", "a-", "a0", "A b", "\uff5e", "\ud83d\ude00");

    private static final List<String> MODES = List.of("100644", "100755", "120000");
    private static final String SUBMODULE = "160000";

    private final Node node = Node.shared();
    private final SortedMap<String, File> files = new TreeMap<>();

    /** @param content in hex. Of a submodule, its commit */
    private record File(String mode, String content) {}

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("commits.seeds", 2));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyCommitHasTheShaThatGitGivesIt(int seed) {
        Random random = new Random(seed);
        List<String> made = new ArrayList<>();
        ByteArrayOutputStream stream = new ByteArrayOutputStream();
        try (Author author = new Author(Repo.create(node))) {
            while (made.size() < COMMITS) {
                made.add(author.commit(Stream.generate(() -> nextAction(random))
                        .flatMap(Optional::stream)
                        .limit(1 + random.nextInt(8))
                        .toArray()));
                writeSnapshot(stream);
            }
        }
        Git git = Git.init(node.token(), "--bare");
        git.pipe(stream.toByteArray(), "fast-import", "--quiet");

        assertThat(made)
                .isEqualTo(git.run("rev-list", "--reverse", "main").lines().toList());
    }

    @Test
    void peopleAndMessagesAreStoredAsCommitTreeStoresThem() {
        Git git = Git.init(node.token());
        String date = "2101-02-03T04:05:06-09:30";
        String message = "  Grüße \r\n\n\n# no comment";
        git.run(
                "-c",
                "author.name=Zoë O'Neil",
                "-c",
                "author.email=z@example.invalid",
                "commit",
                "--quiet",
                "--allow-empty",
                "--cleanup=verbatim",
                "--message=" + message,
                "--date=@" + OffsetDateTime.parse(date).toEpochSecond() + " -0930");
        Map<String, ?> committer =
                Map.of("name", "Test", "email", "test@example.invalid", "date", git.run("log", "--format=%cI"));
        Map<String, ?> request = Map.of(
                "message",
                message,
                "author",
                Map.of("name", "Zoë O'Neil", "email", "z@example.invalid", "date", date),
                "committer",
                committer,
                "actions",
                List.of(put("a", ""), delete("a")));

        try (Author author = new Author(Repo.create(node))) {
            assertThat(sha(author.send(request))).isEqualTo(git.run("rev-parse", "HEAD"));
        }
    }

    /** Makes an action on {@link #files}, unless the one that was drawn does not fit. */
    private Optional<Map<String, ?>> nextAction(Random random) {
        String path = path(random);
        return switch (random.nextInt(5)) {
            case 0 -> take(path).isEmpty() ? Optional.empty() : Optional.of(delete(path));
            case 1 -> nextMove(path, path(random));
            default -> files.containsKey(path) || isFree(path) ? Optional.of(nextPut(path, random)) : Optional.empty();
        };
    }

    private Optional<Map<String, ?>> nextMove(String from, String to) {
        Map<String, File> moved = take(from);
        boolean fits = !moved.isEmpty() && !from.equals(to) && isFree(to);
        moved.forEach((path, file) -> files.put(fits ? to + path.substring(from.length()) : path, file));
        return fits ? Optional.of(move(from, to)) : Optional.empty();
    }

    private Map<String, ?> nextPut(String path, Random random) {
        byte[] bytes = new byte[20];
        random.nextBytes(bytes);
        String hex = HexFormat.of().formatHex(bytes);
        String mode = MODES.get(random.nextInt(MODES.size()));
        File old = files.get(path);
        Map<String, ?> put = with(put(path, Base64.getEncoder().encodeToString(bytes)), "encoding", "base64");
        int choice = random.nextInt(6);
        if (choice == 0) {
            files.put(path, new File(SUBMODULE, hex));
            return with(putBlob(path, hex), "mode", SUBMODULE);
        }
        if (choice == 1 || (old != null && old.mode().equals(SUBMODULE))) {
            files.put(path, new File(mode, hex));
            return with(put, "mode", mode);
        }
        if (choice < 4 && old != null) {
            files.put(path, new File(mode, old.content()));
            return Map.of("action", "put", "path", path, "mode", mode);
        }
        files.put(path, new File(old == null ? "100644" : old.mode(), hex));
        return put;
    }

    /** Removes and returns the files at or below the path. */
    private Map<String, File> take(String path) {
        Map<String, File> taken = new HashMap<>(files);
        taken.keySet().removeIf(file -> !isWithin(file, path));
        files.keySet().removeAll(taken.keySet());
        return taken;
    }

    private boolean isFree(String path) {
        return files.keySet().stream().noneMatch(file -> isWithin(file, path) || isWithin(path, file));
    }

    private static boolean isWithin(String path, String top) {
        return (path + "/").startsWith(top + "/");
    }

    private static String path(Random random) {
        return random.ints(1 + random.nextInt(3), 0, NAMES.size())
                .mapToObj(NAMES::get)
                .collect(Collectors.joining("/"));
    }

    /** Git builds each commit's trees from the whole list of files. */
    private void writeSnapshot(ByteArrayOutputStream stream) {
        long time = OffsetDateTime.parse(ADA.get("date")).toEpochSecond();
        stream.writeBytes(
                "commit refs/heads/main\ncommitter Ada <ada@example.invalid> %d +0530\ndata 7\nChange\ndeleteall\n"
                        .formatted(time)
                        .getBytes(UTF_8));
        files.forEach((path, file) -> {
            if (file.mode().equals(SUBMODULE)) {
                stream.writeBytes(
                        "M 160000 %s %s\n".formatted(file.content(), path).getBytes(UTF_8));
            } else {
                stream.writeBytes(
                        "M %s inline %s\ndata 20\n".formatted(file.mode(), path).getBytes(UTF_8));
                stream.writeBytes(HexFormat.of().parseHex(file.content()));
            }
        });
    }
}

package dev.holdfast.platform.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.Arrays;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Seeded properties of every paged list. */
class CursorsIT {
    private static final List<String> PIECES =
            List.of("a", "b", "A", "-", "_", "0", "é", "😀", "（", "+", "%", "&", "=", "#");

    private final Node node = Node.shared();
    private final Random random = new Random(3);

    @Test
    void pagesOfAnySizeGiveEachNameOnceInTheOrderOfItsBytes() {
        Repo repo = Repo.create(node);
        String sha = repo.pushCommits("main", 1).get(0);
        String prefix = UUID.randomUUID() + "/";
        List<String> names = Stream.generate(() -> text(1 + random.nextInt(3)))
                .distinct()
                .limit(24)
                .sorted(Comparator.comparing(name -> name.getBytes(UTF_8), Arrays::compareUnsigned))
                .toList();
        names.forEach(name -> Repo.create(node, Map.of("relative_path", prefix + name)));
        repo.post(
                        "/ref-transactions",
                        Map.of(
                                "updates",
                                names.stream()
                                        .map(name -> Map.of("name", "refs/tags/" + name, "new_sha", sha))
                                        .toList()))
                .statusCode(200);

        for (int limit : List.of(1, 2 + random.nextInt(10), 23, 24)) {
            assertThat(node.api().list("/repositories?prefix={}&limit={}", prefix, limit))
                    .extracting(item -> item.get("relative_path").toString().substring(prefix.length()))
                    .isEqualTo(names);
            assertThat(node.api().list(repo.path("/refs?prefix=refs/tags/&limit={}"), limit))
                    .extracting(item -> item.get("name").toString().substring("refs/tags/".length()))
                    .isEqualTo(names);
        }
    }

    @Test
    void aCursorThatIsMadeUpGivesAPageOrIsRefusedByName() throws IOException {
        Repo repo = Repo.create(node);
        String sha = repo.pushCommits("main", 1).get(0);
        List<String> lists = List.of(
                "/repositories?",
                "/jobs?",
                "/tokens?",
                "/events?",
                "/migrations?",
                "/nodes?",
                "/dataloss?",
                "/nodes/local/untracked?",
                "/notes?noteable_type=merge_request&noteable_id=1&",
                repo.path("/pins?"),
                repo.path("/commits/" + sha + "/retained-by?"),
                repo.path("/refs?"),
                repo.path("/ref-changes?"),
                repo.path("/commits/" + sha + "/files?"));
        List<String> keys = List.of(
                "", "1", "-1", "/", "\0", " ", "9".repeat(19), "9".repeat(10), "é", "..", sha, "x".repeat(5000));
        try (Wire wire = new Wire(node)) {
            for (int round = 0; round < 520; round++) {
                String key = random.ints(random.nextInt(4), 0, keys.size())
                        .mapToObj(keys::get)
                        .collect(Collectors.joining());
                String cursor = round % 7 == 0
                        ? URLEncoder.encode(text(5), UTF_8)
                        : Base64.getUrlEncoder()
                                .withoutPadding()
                                .encodeToString(key.substring(0, Math.min(key.length(), 6000))
                                        .getBytes(UTF_8));
                String path = lists.get(round % lists.size()) + "cursor=" + cursor;
                Wire.Answer answer = wire.call("GET", path, null);
                String field = answer.status() == 200
                        ? ""
                        : answer.json().path("field").asText();
                assertThat(answer.status() + field)
                        .as("%s: %s", path, answer.text())
                        .isIn("200", "400cursor", "400after", "409after");
            }
        }
    }

    private String text(int pieces) {
        return random.ints(pieces, 0, PIECES.size()).mapToObj(PIECES::get).collect(Collectors.joining());
    }
}

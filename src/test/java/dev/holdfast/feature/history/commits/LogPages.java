package dev.holdfast.feature.history.commits;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/** Every page of a log, read with a client that is cheap enough for thousands of pages. */
record LogPages(List<JsonNode> commits, List<String> links) {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    static LogPages read(Repo repo, String query) {
        LogPages pages = new LogPages(new ArrayList<>(), new ArrayList<>());
        String url = repo.node().url() + "/api/v1" + repo.path("/commits?" + query);
        while (url != null) {
            HttpRequest request = HttpRequest.newBuilder(URI.create(url))
                    .header("Authorization", "Bearer " + repo.node().token())
                    .build();
            HttpResponse<String> page = Unchecked.get(() -> HTTP.send(request, HttpResponse.BodyHandlers.ofString()));
            assertThat(page.statusCode()).as("%s: %s", url, page.body()).isEqualTo(200);
            JsonNode commits = Unchecked.get(() -> JSON.readTree(page.body()));
            assertThat(!commits.isEmpty() || pages.links.isEmpty())
                    .as("A link leads to commits")
                    .isTrue();
            commits.forEach(pages.commits::add);
            url = page.headers().firstValue("Link").map(LogPages::target).orElse(null);
            if (url != null) {
                pages.links.add(url);
            }
        }
        return pages;
    }

    static String target(String linkHeader) {
        return linkHeader.substring(1, linkHeader.indexOf('>'));
    }

    static String cursorKey(String link) {
        return new String(Base64.getUrlDecoder().decode(link.substring(link.indexOf("cursor=") + 7)), UTF_8);
    }

    List<String> shas() {
        return commits.stream().map(commit -> commit.get("sha").asText()).toList();
    }

    /** For each link, how many steps of the walk its page has to repeat. */
    List<Long> repeatedSteps() {
        return links.stream()
                .map(link -> LogPosition.parse(cursorKey(link).replaceFirst(".*:", "")))
                .map(position -> position.steps() - position.checkpoint().steps())
                .toList();
    }
}

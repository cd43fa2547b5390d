package dev.holdfast.feature.authoring;

import static dev.holdfast.feature.authoring.Author.ADA;
import static dev.holdfast.feature.authoring.Author.put;
import static dev.holdfast.feature.authoring.Author.refused;
import static dev.holdfast.feature.authoring.Author.request;
import static dev.holdfast.feature.authoring.Author.sha;
import static dev.holdfast.feature.authoring.Author.with;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class NewTagIT {
    private final Node node = Node.shared();
    private final Repo repo = Repo.create(node);
    private final Author author = new Author(repo);
    private final String commit = author.commit(put("a", "1"));
    private final Map<String, ?> light = Map.of("name", "v1", "rev", "main");
    private final Map<String, ?> annotated =
            Map.of("name", "refs/tags/rel/ü;1+", "rev", commit.substring(0, 8), "message", "Größer", "tagger", ADA);

    @AfterEach
    void disconnect() {
        author.close();
    }

    @Test
    void aTagIsAnsweredAsItIsReadAndHasTheShaThatGitGivesIt() {
        for (Map<String, ?> request : List.of(light, annotated)) {
            Wire.Answer created = author.post("/tags", request).expect(201);
            String location = created.headers().get("location").replace("/api/v1" + repo.path(""), "");
            assertThat(created.json())
                    .isEqualTo(author.get(location).expect(200).json());
            assertThat(author.post("/tags", request)
                            .expect(409)
                            .json()
                            .get("actual_sha")
                            .asText())
                    .isEqualTo(sha(created));
        }

        String object =
                "object %s\ntype commit\ntag rel/ü;1+\ntagger Ada <ada@example.invalid> 1714959489 +0530\n\nGrößer\n"
                        .formatted(commit);
        String expected = Git.cloneOf(repo.url(), node.token(), "--bare").pipe(object.getBytes(UTF_8), "mktag");
        assertThat(repo.refs()).containsEntry("refs/tags/v1", commit).containsEntry("refs/tags/rel/ü;1+", expected);
    }

    @Test
    void aBadRequestIsRefusedByItsField() {
        refused(author.post("/tags", with(light, "name", "a b")), 400, "name");
        refused(author.post("/tags", with(light, "name", "refs/heads/main")), 400, "name");
        refused(author.post("/tags", with(light, "rev", null)), 400, "rev");
        refused(author.post("/tags", with(light, "rev", "nowhere")), 404, "rev");
        refused(author.post("/tags", with(annotated, "tagger", null)), 400, "tagger");
        refused(author.post("/tags", with(annotated, "message", null)), 400, "message");
        refused(author.post("/tags", with(annotated, "message", " ")), 400, "message");
    }

    @Test
    void aTagThatIsSentAgainGetsItsFirstAnswer() {
        for (Map<String, ?> request : List.of(light, annotated)) {
            String key = UUID.randomUUID().toString();
            String first = author.postOnce("/tags", key, request).expect(201).text();
            author.commit(put("a", key));

            assertThat(author.postOnce("/tags", key, request).expect(201).text())
                    .isEqualTo(first);
            assertThat(author.postOnce("/tags", key, with(request, "name", "other"))
                            .expect(409)
                            .text())
                    .contains("idempotency_key_reused");
        }
        assertThat(author.get("/tags").json()).hasSize(2);
    }
}

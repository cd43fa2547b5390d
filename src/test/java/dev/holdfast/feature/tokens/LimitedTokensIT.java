package dev.holdfast.feature.tokens;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class LimitedTokensIT {
    private final Api admin = Node.shared().api();
    private final String name = "limited/" + UUID.randomUUID();

    @Test
    void aTokenCannotBeLimitedToARepositoryThatIsYetToBeMade() {
        long id = createRepository();

        invalid(
                admin.post("/tokens", Map.of("name", name, "scope", "read", "repository_ids", List.of(id, id + 1))),
                "repository_ids");

        assertThat(admin.list("/tokens")).noneMatch(token -> name.equals(token.get("name")));
    }

    @Test
    void aLimitedAdminCannotTouchTokens() {
        Api limited = limitedAdmin(createRepository());

        problem(limited.post("/tokens", Map.of("name", "wider", "scope", "admin")), 403, "forbidden");
        problem(limited.get("/tokens"), 403, "forbidden");
    }

    @Test
    void aTokenStaysLimitedWhenItsLastRepositoryIsDeleted() {
        long id = createRepository();
        Api limited = limitedAdmin(id);

        admin.delete("/repositories/" + id).statusCode(204);
        long namesake = createRepository();

        assertThat(limited.get("/tokens/current").extract().jsonPath().getList("repository_ids", Long.class))
                .containsExactly(id);
        problem(limited.get("/repositories/" + namesake), 404, "repository_not_found");
    }

    @Test
    void aLimitedAdminCannotLearnWhichNamesAreTakenByRenaming() {
        long id = createRepository();
        admin.post("/repositories", Map.of("relative_path", name + "-taken")).statusCode(201);
        Api limited = limitedAdmin(id);

        for (String to : List.of(name + "-taken", name + "-free")) {
            problem(limited.patch("/repositories/" + id, Map.of("relative_path", to)), 403, "forbidden");
            problem(limited.post("/repositories/rename", Map.of("from", name, "to", to)), 403, "forbidden");
        }
        limited.patch("/repositories/" + id, Map.of("relative_path", name, "default_branch", "trunk"))
                .statusCode(200);
    }

    private long createRepository() {
        return admin.post("/repositories", Map.of("relative_path", name))
                .statusCode(201)
                .extract()
                .jsonPath()
                .getLong("id");
    }

    private Api limitedAdmin(long id) {
        return admin.as(TokensIT.issue(admin, Map.of("name", name, "scope", "admin", "repository_ids", List.of(id, id)))
                .getString("token"));
    }
}

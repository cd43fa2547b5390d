package dev.holdfast.feature.repositories;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Searching for repositories, and listing the deleted ones. */
class RepositoryListingIT {
    private final Node node = Node.shared();
    private final Api api = node.api();
    private final String team = UUID.randomUUID() + "/";

    @Test
    void aSearchFindsAnyPartOfTheNameInAnyCaseAndTakesEachCharacterAsItIs() {
        Stream.of("Équipe/App", "my-app", "a%b", "a_b", "a\\b", "a.b", "axb").forEach(this::create);

        assertThat(search("aPP")).containsExactly("my-app", "Équipe/App");
        assertThat(search("éQUIPE/")).containsExactly("Équipe/App");
        for (String name : List.of("a%b", "a_b", "a\\b", "a.b")) {
            assertThat(search(name)).containsExactly(name);
        }
        assertThat(search("[(".repeat(512))).isEmpty();
        invalid(api.get("/repositories?search=%0A"), "search");
        invalid(api.get("/repositories?sort=age"), "sort");
        invalid(api.get("/repositories?deleted=maybe"), "deleted");
        invalid(api.get("/repositories?sort=size&cursor=YS8vYg"), "cursor");
    }

    @Test
    void aSearchLooksInEveryVirtualStorageUnlessOneIsNamed() {
        long here = create("app").id();
        long elsewhere = create("moved").id();
        String move = "UPDATE repositories SET virtual_storage = 'x//y/', relative_path = ? WHERE id = ?";
        node.stores().sql(move, team + "app", elsewhere);
        try {
            assertThat(ids(api.list("/repositories?limit=1&search={}", team))).containsExactly(here, elsewhere);
            assertThat(ids(api.list("/repositories?limit=1&sort=size&search={}", team)))
                    .containsExactly(elsewhere, here);
            assertThat(ids(api.list("/repositories?search={}", elsewhere))).contains(elsewhere);
            assertThat(ids(api.list("/repositories?virtual_storage=default&search={}", team)))
                    .containsExactly(here);
            assertThat(ids(api.list("/repositories?prefix={}", team))).containsExactly(here);
            assertThat(ids(api.list("/repositories?all_storages=true&limit=1&prefix={}", team)))
                    .containsExactly(here, elsewhere);
            invalid(api.get("/repositories?all_storages=true&virtual_storage=default"), "all_storages");
        } finally {
            api.delete("/repositories/" + elsewhere).statusCode(204);
        }
    }

    @Test
    void deletedRepositoriesOfOneNameAreListedForTheAdminsWhoSeeThem() {
        long first = create("app").id();
        Api tenant = tokenFor("admin", first);
        Api reader = tokenFor("read", first);
        api.delete("/repositories/" + first).statusCode(204);
        long second = create("app").id();
        api.delete("/repositories/" + second).statusCode(204);
        create("app");

        List<Map<String, Object>> deleted = api.list("/repositories?deleted=true&limit=1&prefix={}", team);

        assertThat(ids(deleted)).containsExactly(first, second);
        assertThat(Instant.parse((String) deleted.get(0).get("remove_at")))
                .isAfter(Instant.parse((String) deleted.get(0).get("deleted_at")));
        assertThat(ids(api.list("/repositories?deleted=true&limit=1&search={}", team)))
                .containsExactly(first, second);
        assertThat(ids(api.list("/repositories?deleted=true&limit=1&sort=size&search={}", team)))
                .containsExactly(second, first);
        assertThat(ids(tenant.list("/repositories?deleted=true"))).containsExactly(first);
        assertThat(tenant.list("/repositories?search={}", team)).isEmpty();
        problem(reader.get("/repositories?deleted=true"), 403, "forbidden");
        assertThat(api.list("/repositories?prefix={}", team))
                .singleElement()
                .satisfies(live -> assertThat(live).doesNotContainKeys("deleted_at", "remove_at"));
    }

    private Repo create(String name) {
        return Repo.create(node, Map.of("relative_path", team + name));
    }

    private Api tokenFor(String scope, long id) {
        Map<String, ?> token = Map.of("name", scope + "-of-" + id, "scope", scope, "repository_ids", List.of(id));
        return api.as(api.post("/tokens", token).statusCode(201).extract().path("token"));
    }

    private List<String> search(String text) {
        return api.list("/repositories?limit=1&prefix={}&search={}", team, text).stream()
                .map(item -> item.get("relative_path").toString().substring(team.length()))
                .toList();
    }

    private static List<Long> ids(List<Map<String, Object>> items) {
        return items.stream().map(item -> ((Number) item.get("id")).longValue()).toList();
    }
}

package dev.holdfast.app.openapi;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SpecVersion;
import dev.holdfast.harness.ApiDocument;
import dev.holdfast.harness.ApiDocument.Operation;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import io.restassured.response.Response;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Holds the OpenAPI document against what a node really takes and answers. */
@Tag("slow")
class ConformanceIT {
    /** Each list inside an answer, but for migrations'. A new one needs a bound, a way to the rest, and a line in docs/api.md. */
    private static final String BOUNDED_LISTS = """
            Acceptance.found_pins Acceptance.lost_pins Acceptance.refs AdoptionReport.remarks AdoptionReport.set_aside
            Caller.refs Caller.repository_ids IssuedToken.refs Token.refs getRules putRules
            Rule.deny RewindResult.skipped RewindResult.updates Commit.parents Event.changes Event.shas ImportReport.errors IssuedToken.repository_ids
            KeepAroundReply.results KeepAroundReply.unwritten_shas Loss.objects Loss.pins Loss.refs Note.pins OwnedPin.owners
            Retainers.log_entries Retainers.pins Retainers.refs RetainingPin.owners Shortfall.replicas Token.repository_ids
            StoringRepository.copies StoringRepository.log_entries StoringRepository.pins StoringRepository.refs
            NodeActivity.samples NodeHealth.checks RevisionMatch.logged RevisionMatch.pins RevisionMatch.refs
            Webhook.repository_ids Webhook.types countJobs listReplicas""";

    private static final ObjectMapper JSON = new ObjectMapper();

    private final Node node = Node.shared();
    private final ApiDocument document = ApiDocument.of(node);
    private final List<Operation> operations = document.operations();
    private final Map<String, Object> variables = new HashMap<>();
    private final Set<String> called = new HashSet<>();
    private final SoftAssertions softly = new SoftAssertions();

    @AfterEach
    void reportEveryDifference() {
        softly.assertAll();
    }

    @Test
    void everyExampleOfABodyFitsItsSchema() {
        for (Operation operation : operations) {
            JsonNode body = operation.json().at("/requestBody/content/application~1json");
            if (body.has("example")) {
                assertFits(operation + " example", body.get("schema"), body.get("example"));
            }
        }
    }

    @Test
    void everyListIsPagedOrIsKnownToBeBounded() {
        Set<String> lists = new TreeSet<>();
        for (Operation operation : withoutMigrations()) {
            operation.json().get("responses").forEachEntry((status, response) -> {
                JsonNode schema = response.at("/content/application~1json/schema");
                if (schema.has("items") && !operation.queryParameters().contains("cursor")) {
                    lists.add(operation.name());
                }
                collectLists(schema, lists);
            });
        }

        assertThat(lists).containsExactlyInAnyOrder(BOUNDED_LISTS.split("\\s+"));
    }

    @Test
    void whatIsTakenAndAnsweredIsAsDescribed() {
        String name = UUID.randomUUID().toString();
        Repo repo = new Repo(
                node,
                call("createRepository", "", 201, "{'relative_path': '%s', 'default_branch': null}", name)
                        .get("id")
                        .asLong());
        Git git = Git.init(node.token());
        String sha = git.commit("first", "docs/a.txt", "text");
        git.run("tag", "--annotate", "--message=First", "v1");
        git.run("push", "--quiet", repo.url(), "main", "v1");
        variables.putAll(Map.of("id", repo.id(), "sha", sha, "rev", "main", "path", "docs", "name", node.name()));

        changeRefsAndPins(repo, sha);
        read(name, sha);
        readByName(git);
        write(sha);
        useNotes(repo, sha);
        useTokensAndJobs(repo);
        useWebhooks(repo);

        variables.put("id", repo.id());
        call("acceptDataloss", "", 200, "{'node': '%s', 'dry_run': true}", node.name());
        call("updateRepository", "", 200, "{'keep_around_mode': null}");
        call("renameRepository", "", 200, "{'from': '%1$s', 'to': '%1$s.git'}", name);
        forkAndImport(repo, name);
        call("deleteRepository", "", 204, null);
        call("listRepositories", "?deleted=true&sort=size&search=" + name, 200, null);
        call("undeleteRepository", "", 200, "{}");
        call("undeleteRepository", "", 409, "{}");
        call("deleteRepository", "?purge=true", 202, null);
        call("deleteRepositoryByName", "?relative_path=" + name, 404, null);
        assertThat(withoutMigrations())
                .extracting(Operation::name)
                .filteredOn(each -> !called.contains(each))
                .as("the operations that were not tried")
                .containsExactlyInAnyOrder("backUpRepository", "restoreRepository", "createBlob");
    }

    private void forkAndImport(Repo repo, String name) {
        call("updateRepository", "", 200, "{'quota_bytes': 1000000, 'expires_at': null}");
        call("forkRepository", "", 201, "{'relative_path': '%s-fork', 'expires_at': '2999-01-01T00:00:00Z'}", name);
        call("forkRepository", "", 409, "{'relative_path': '%s-fork'}", name);
        call("listForks", "", 200, null);
        call("getObjectRetainers", "?forks=true", 200, null);
        call(
                "importRepository",
                "",
                202,
                "{'relative_path': '%s-import', 'url': '%s', 'username': 'git', 'password': '%s'}",
                name,
                repo.url(),
                node.token());
        call("setReplicationFactor", "", 202, "{'replication_factor': 1, 'repository_ids': [%d]}", repo.id());
        variables.put("name", node.name());
        call("adoptUntracked", "", 202, "{'prefix': '%s'}", name);
    }

    private void changeRefsAndPins(Repo repo, String sha) {
        String pin =
                "{'repositories': [{'id': %d}, {'id': 999999999}, {'relative_path': 'none'}], 'shas': ['%s', null, ''], 'expires_at': null}";
        call("keepAround", "", 200, pin, repo.id(), sha);
        call("updateRefs", "", 200, "{'updates': [{'name': 'refs/tags/a', 'new_sha': '%s'}]}", sha);
        call("updateRefs", "", 200, "{'updates': [{'name': 'refs/tags/a', 'old_sha': '%s', 'new_sha': null}]}", sha);
        call("updateRefs", "", 409, "{'updates': [{'name': 'refs/tags/a', 'old_sha': '%s', 'new_sha': null}]}", sha);
        call("updateRepository", "", 200, "{'keep_around_mode': 'paused'}");
        call("keepAround", "", 202, pin, repo.id(), "1".repeat(40));
    }

    private void read(String name, String sha) {
        Stream.of(
                        "getRepository",
                        "getCommit",
                        "getRawCommit",
                        "getRetainers",
                        "listCommits",
                        "listTags",
                        "getArchive",
                        "listRootDirectory",
                        "getFile",
                        "listRefs",
                        "listRefChanges",
                        "listPins",
                        "getPin",
                        "listPinOwners",
                        "listReplicas",
                        "listLosses",
                        "listNodes",
                        "listUntracked",
                        "listDataloss",
                        "listNodeHealth",
                        "listActivity",
                        "getSettings",
                        "countJobs",
                        "listRepositories",
                        "listJobs",
                        "getCurrentToken")
                .forEach(operation -> call(operation, "", 200, null));
        call("findRevision", "?rev=" + sha, 200, null);
        call("listRefChanges", "?kinds=true", 200, null);
        call("lookUpRepository", "?relative_path=" + name, 200, null);
        call("listEvents", "?repository_id=" + variables.get("id"), 200, null);
        call("listEvents", "?after=999999999", 409, null);
        call("getDiff", "?from=" + "0".repeat(40) + "&to=" + sha, 200, null);
        call("listChanges", "?patch=true&to=main", 200, null);
        call("compare", "?base=main&head=main", 200, null);
        call("listBranches", "?compare_to=main", 200, null);
        call("listRootDirectory", "?recursive=true&last_commit=true", 200, null);
        call("getBlame", "?path=docs/a.txt", 200, null);
        call("search", "?q=text", 200, null);
        call("releasePins", "?owner=default", 204, null);
        call("updateSettings", "", 200, "{}");
        call("updateNode", "", 200, "{'draining': false}");
        call("forgetNode", "", 409, null);
        call(
                "adoptRepository",
                "",
                400,
                "{'node': '%s', 'replica_path': 'none.git', 'relative_path': 'none.git'}",
                node.name());
    }

    private void readByName(Git git) {
        variables.put("name", "main");
        call("getBranch", "", 200, null);
        variables.put("name", "v1");
        call("getTag", "", 200, null);
        variables.put("sha", git.run("rev-parse", "main:docs/a.txt"));
        call("getBlob", "", 200, null);
        call("getCommit", "?at=2001-01-01T00:00:00Z", 409, null);
    }

    private void write(String first) {
        String ada = "{'name': 'Ada', 'email': 'ada@example.invalid'}";
        String commit = "{'branch': '%s', 'start': '%s', 'message': 'Add', 'author': " + ada
                + ", 'actions': [{'action': 'put', 'path': 'b', 'content': '%1$s'}], 'pin': {'owner': 'run'}}";
        String merge = "{'target': '%s', 'source': 'one', 'author': " + ada + ", 'dry_run': %s}";
        JsonNode before = call("listRefChanges", "?limit=1", 200, null).at("/0/at");
        call("createCommit", "", 201, commit, "one", first);
        call("createCommit", "", 201, commit, "two", first);
        call("merge", "", 200, merge, "main", true);
        call("merge", "", 200, merge, "main", false);
        call("merge", "", 409, merge, "two", false);
        call("getInterdiff", "?old_base=v1&old_head=one&new_base=v1&new_head=two&patch=true", 200, null);
        call("createTag", "", 201, "{'name': 'v2', 'rev': 'main', 'message': 'Two', 'tagger': %s}", ada);
        call("createTag", "", 409, "{'name': 'v2', 'rev': 'main'}");
        call("rewind", "", 200, "{'to': '%s', 'dry_run': true}", before.asText());
        call("putRules", "", 200, "[{'pattern': 'refs/tags/*', 'deny': ['create'], 'hidden': true}]");
        call("getRules", "", 200, null);
        call("createTag", "", 403, "{'name': 'v3', 'rev': 'main'}");
    }

    private void useNotes(Repo repo, String sha) {
        String note =
                "{'noteable': {'type': 'pull_request', 'id': %s}, 'project_id': 7, 'author': '%s', 'body': 'Hi', 'discussion_id': %d, "
                        + "'position': {'repository_id': %3$d, 'head_sha': '%s', 'base_sha': ''}}";
        call("importNotes", "", 200, "[" + note + "]", "'42'", "", repo.id(), sha);
        JsonNode stored =
                call("createNote", "", 201, note, "42", "ada", repo.id(), sha).get("id");
        call("releasePins", "?owner=note/" + stored, 409, null);
        call("resolveDiscussion", "", 200, null);
        call("unresolveDiscussion", "", 200, null);
        call("listNotes", "?discussion_id=" + repo.id(), 200, null);
        variables.put("id", stored);
        call("getNote", "", 200, null);
        call("updateNote", "", 200, "{'body': 'Hello'}");
        call("deleteNote", "", 204, null);
    }

    /** The webhook stays paused, so nothing is sent. */
    private void useWebhooks(Repo repo) {
        String webhook = "{'url': '%s/hook', 'types': ['refs_changed'], 'repository_ids': [%d], 'paused': true}";
        variables.put(
                "id",
                call("createWebhook", "", 201, webhook, node.url(), repo.id()).get("id"));
        call("listWebhooks", "", 200, null);
        call("updateWebhook", "", 200, "{'types': null, 'repository_ids': [%d], 'renew_secret': true}", repo.id());
        JsonNode event =
                call("listEvents", "?repository_id=" + repo.id(), 200, null).at("/0/id");
        call("redeliverWebhook", "", 200, "{'from_event_id': %s}", event);
        call("retryWebhook", "", 409, null);
        call("getWebhook", "", 200, null);
        call("deleteWebhook", "", 204, null);
    }

    private void useTokensAndJobs(Repo repo) {
        variables.put(
                "id",
                call("createToken", "", 201, "{'name': 'a', 'scope': 'read', 'repository_ids': [%d]}", repo.id())
                        .get("id"));
        call("listTokens", "", 200, null);
        call("revokeToken", "", 204, null);
        variables.put("id", repo.id());
        call("verifyRepository", "", 202, null);
        JsonNode job = call("housekeep", "", 202, "{}").get("id");
        repo.awaitJob(job.asLong(), "done");
        variables.put("id", job);
        call("getJob", "", 200, null);
        call("retryJob", "", 409, null);
        call("runJob", "", 409, null);
        call("retryJobs", "", 200, "{'repository_id': %d}", repo.id());
    }

    /** Checks the body that is sent, which has single quotes, and the status, the headers and the body of the answer. */
    @SuppressWarnings("AnnotateFormatMethod")
    private JsonNode call(String name, String query, int status, String body, Object... values) {
        Operation operation = operations.stream()
                .filter(each -> each.name().equals(name))
                .findFirst()
                .orElseThrow();
        called.add(name);
        String json = body == null ? "" : body.formatted(values).replace('\'', '"');
        if (body != null) {
            assertFits(
                    name + " request",
                    operation.json().at("/requestBody/content/application~1json/schema"),
                    parse(json));
        }
        String path = Pattern.compile("\\{(\\w+)}")
                .matcher(operation.path())
                .replaceAll(variable -> variables.get(variable.group(1)).toString());

        Response answer = node.api()
                .request()
                .contentType("application/json")
                .body(json)
                .request(operation.method(), path + query);

        softly.assertThat(answer.statusCode())
                .as("%s: %s", name, answer.asString())
                .isEqualTo(status);
        JsonNode described = document.resolve(operation.json().at("/responses/" + status));
        softly.assertThat(described.isMissingNode())
                .as("%s does not describe %d", name, status)
                .isFalse();
        Stream.of("Location", "ETag", "Link", "Holdfast-Commit", "Holdfast-Entry-Type", "Holdfast-Next-After")
                .filter(answer.headers()::hasHeaderWithName)
                .forEach(header -> softly.assertThat(described.path("headers").has(header))
                        .as("%s describes %s", name, header)
                        .isTrue());
        if (status == 204) {
            return MissingNode.getInstance();
        }
        String type = answer.contentType().split(";", 2)[0];
        softly.assertThat(described.path("content").has(type)
                        || described.path("content").has("application/*"))
                .as("%s describes %s", name, type)
                .isTrue();
        if (!type.endsWith("json")) {
            return MissingNode.getInstance();
        }
        JsonNode content = parse(answer.asString());
        assertFits(name + " answer", described.get("content").get(type).get("schema"), content);
        return content;
    }

    /** A field that the document does not name does not fit either. */
    private void assertFits(String what, JsonNode schema, JsonNode value) {
        ObjectNode closed = document.json().get("components").deepCopy();
        closed.get("schemas").forEach(each -> {
            if (each.has("properties")) {
                ((ObjectNode) each).put("additionalProperties", false);
            }
        });
        ObjectNode root = JSON.createObjectNode().set("components", closed);
        root.putArray("allOf").add(schema);

        softly.assertThat(JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V202012)
                        .getSchema(root)
                        .validate(value))
                .as("%s: %s", what, value)
                .isEmpty();
    }

    private void collectLists(JsonNode schema, Set<String> lists) {
        for (String ref : schema.findValuesAsText("$ref")) {
            JsonNode fields = document.json().at(ref.substring(1)).path("properties");
            fields.forEachEntry((field, type) -> {
                if (type.has("items")) {
                    lists.add(ref.substring(ref.lastIndexOf('/') + 1) + "." + field);
                }
            });
            collectLists(fields, lists);
        }
    }

    private List<Operation> withoutMigrations() {
        return operations.stream()
                .filter(operation -> !operation.path().startsWith("/migrations"))
                .toList();
    }

    private static JsonNode parse(String json) {
        return Unchecked.get(() -> JSON.readTree(json));
    }
}

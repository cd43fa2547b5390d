package dev.holdfast.app.openapi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Tool;
import dev.holdfast.harness.Unchecked;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class OpenApiIT {
    private static final Path COPY = Path.of("docs/openapi.yaml");

    private final String served = new Api(Node.shared().url(), null)
            .get("/q/openapi")
            .statusCode(200)
            .extract()
            .asString();
    private final JsonNode document = Unchecked.get(() -> new YAMLMapper().readTree(served));

    @Test
    void theCheckedInCopyIsTheServedOne() throws IOException {
        if (Boolean.getBoolean("openapi.update")) {
            Files.writeString(COPY, served);
        }

        assertThat(new YAMLMapper().readTree(COPY.toFile()).equals(document))
                .as("%s is out of date. Run: mvn verify -Dit.test=OpenApiIT -Dopenapi.update", COPY)
                .isTrue();
    }

    @Test
    void everyOperationHasASummaryATagAnAnswerAndAnExampleOfItsBody() {
        assertThat(document.get("paths").findParents("operationId"))
                .hasSizeGreaterThan(40)
                .allSatisfy(operation -> {
                    String name = operation.get("operationId").asText();
                    assertThat(operation.path("summary").asText()).as(name).isNotEmpty();
                    assertThat(operation.path("tags")).as(name).hasSize(1);
                    assertThat(operation.get("responses").properties())
                            .as(name)
                            .anyMatch(answer -> answer.getKey().equals("204")
                                    || (answer.getKey().startsWith("2")
                                            && answer.getValue().findValue("schema") != null));
                    JsonNode body = operation.at("/requestBody/content/application~1json");
                    assertThat(body.isMissingNode() || body.has("example"))
                            .as("%s has an example", name)
                            .isTrue();
                });
    }

    @Test
    @Tag("slow")
    void aGeneratedClientRunsTheMainJob() throws Exception {
        Path client = Leftovers.directory("client");

        generate(
                client,
                "--generator-name=java",
                "--library=native",
                "--additional-properties=useJakartaEe=true,openApiNullable=false,supportUrlQuery=false");
        compile(client);

        try (URLClassLoader loader = new URLClassLoader(
                new URL[] {client.toUri().toURL()}, getClass().getClassLoader())) {
            loader.loadClass("MainJob")
                    .asSubclass(Callable.class)
                    .getConstructor()
                    .newInstance()
                    .call();
        }
    }

    @Test
    @Tag("slow")
    void aGeneratedTypeScriptClientRendersAHomePage() throws Exception {
        Tool compiler = new Tool("tsc-5");
        compiler.require();
        Repo repo = Repo.create(Node.shared());
        Git git = Git.init(repo.node().token());
        git.commit("Add the source", "src/main.c", "int main;\n");
        git.run("tag", "--annotate", "--message=First release", "v1");
        git.run("branch", "old/stable");
        git.commit("Explain it", "README.md", "# Déjà vu\n");
        git.run("push", "--quiet", repo.url(), "main", "v1");
        git.run("push", "--quiet", repo.url(), "old/stable");

        Path client = Leftovers.directory("client");
        generate(client, "--generator-name=typescript-fetch");
        Path page = Files.copy(Path.of("src/test/resources/openapi/home-page.ts"), client.resolve("home-page.ts"));
        compiler.run("--strict", "--target", "es2022", "--module", "commonjs", "--skipLibCheck", page.toString());

        assertThat(new Tool("node")
                        .run(
                                client.resolve("home-page.js").toString(),
                                repo.node().url(),
                                repo.node().token(),
                                Long.toString(repo.id())))
                .isEqualTo("""
                        main: Explain it, by Test
                        branch main: 0 ahead, 0 behind
                        branch old/stable: 0 ahead, 1 behind
                        tag v1: First release
                        file README.md: Explain it
                        directory src: Add the source
                        # Déjà vu
                        """);
    }

    @Test
    void eachAnswerHasOneType() {
        assertThat(document.get("paths").findParents("operationId"))
                .allSatisfy(operation -> operation
                        .get("responses")
                        .forEach(answer -> assertThat(answer.path("content").size())
                                .as(operation.get("operationId").asText())
                                .isLessThanOrEqualTo(1)));
    }

    /** The generator also validates the document. */
    private void generate(Path client, String... language) throws IOException, InterruptedException {
        Path log = client.resolve("generator.log");
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-jar",
                "target/tools/openapi-generator-cli.jar",
                "generate",
                "--global-property=apis,models,supportingFiles,apiDocs=false,apiTests=false,modelDocs=false,modelTests=false",
                "--input-spec=" + Files.writeString(client.resolve("served.yaml"), served),
                "--output=" + client));
        command.addAll(List.of(language));
        Process generator = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Leftovers.watch(generator.toHandle());
        assertThat(generator.waitFor())
                .as(() -> Unchecked.get(() -> Files.readString(log)))
                .isZero();
    }

    private static void compile(Path client) throws IOException {
        List<String> arguments = new ArrayList<>(List.of(
                "-proc:none",
                "-nowarn",
                "-classpath",
                System.getProperty("java.class.path"),
                "-d",
                client.toString(),
                "src/test/resources/openapi/MainJob.java"));
        try (Stream<Path> files = Files.walk(client.resolve("src/main/java"))) {
            files.filter(Files::isRegularFile).map(Path::toString).forEach(arguments::add);
        }
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler().run(null, errors, errors, arguments.toArray(String[]::new));
        assertThat(status).as(errors.toString(UTF_8)).isZero();
    }
}

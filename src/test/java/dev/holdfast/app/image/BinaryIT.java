package dev.holdfast.app.image;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.equalTo;

import com.sun.security.auth.module.UnixSystem;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** What only the native binary promises, and what only it could get wrong. */
@EnabledIfSystemProperty(named = "holdfast.binary", matches = ".+", disabledReason = "Needs the binary: -Dnative")
class BinaryIT {
    private static final String NOBODY = "65534";

    @Test
    void itNamesTheStoresThatItNeeds() {
        Node node = Node.standalone();

        assertThat(node.launch().awaitExit()).isEqualTo(2);
        assertThat(node.log()).hasLineCount(1).contains("HOLDFAST_DATABASE_URL", "HOLDFAST_REDIS_URL", "native binary");
        assertThat(node.dataDir()).isEmptyDirectory();
    }

    @Test
    void itHoldsNeitherTheEmbeddedStoresNorTheirPrograms() throws IOException {
        String bytes = Files.readString(binary(), ISO_8859_1);

        assertThat(Stream.of(
                                "dev.holdfast.app.startup.Startup",
                                "dev.holdfast.app.embedded.EmbeddedPostgres",
                                "dev.holdfast.app.embedded.EmbeddedRedis",
                                "redis.embedded.",
                                "org.tukaani.xz.",
                                "redis-server-",
                                ".txz")
                        .filter(bytes::contains))
                .containsExactly("dev.holdfast.app.startup.Startup");
    }

    @Test
    void itNeedsNoGitNoLocaleNoWritableHomeAndNoRoot(@TempDir Path root) throws IOException {
        Path home = permit(Files.createDirectory(root.resolve("home")), "r-xr-xr-x");
        Path data = permit(Files.createDirectory(root.resolve("données-数据")), "rwxrwxrwx");
        Path program = permit(Files.copy(binary(), root.resolve("holdfast")), "r-xr-xr-x");
        permit(root, "rwxr-xr-x");
        List<String> command = new ArrayList<>();
        if (new UnixSystem().getUid() == 0) {
            command.addAll(List.of("setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"));
        }
        command.addAll(List.of("env", "-u", "LC_ALL", "-u", "LC_CTYPE", "-u", "LANG", "PATH=", "HOME=" + home));
        // Java takes the home from the user database, and not from the environment.
        command.addAll(List.of(program.toString(), "-Duser.home=" + home));

        try (Node node = Node.on(Stores.fresh())
                .env("HOLDFAST_DATA_DIR", data)
                .launcher(command.toArray(String[]::new))
                .start()) {
            Repo repo = Repo.create(node);
            String tip = repo.pushCommits("main", 2).get(1);
            String pinned = repo.pushCommits("zweig-ü", 3).get(2);
            repo.pin("review", pinned).statusCode(200);
            repo.deleteBranch("zweig-ü");
            repo.prune(0);

            assertThat(repo.canFetch(pinned)).isTrue();
            assertThat(Git.cloneOf(repo.url(), node.token()).run("rev-parse", "HEAD"))
                    .isEqualTo(tip);
            assertThat(Files.getAttribute(repo.directory(), "unix:uid")).isNotEqualTo(0);
            assertThat(home).isEmptyDirectory();
            assertThat(node.log()).doesNotContain("WARN", "ERROR");
        }
    }

    @Test
    void itReadsACommitInAnEncodingThatJavaNeedNotHave() {
        Repo repo = Repo.create(Node.shared());
        Git git = Git.init(Node.ADMIN_TOKEN);
        byte[] message = "日本語の説明\n".getBytes(Charset.forName("EUC-JP"));
        git.pipe(message, "-c", "i18n.commitEncoding=EUC-JP", "commit", "--quiet", "--allow-empty", "--file=-");
        git.run("push", "--quiet", repo.url(), "main");

        repo.get("/commits/" + git.run("rev-parse", "HEAD")).statusCode(200).body("message", equalTo("日本語の説明\n"));
    }

    @Test
    void twoNodesDoNotMakeTheSameToken() {
        try (Node one = Node.on(Stores.fresh())
                        .env("HOLDFAST_ADMIN_TOKEN", null)
                        .start();
                Node other = Node.on(Stores.fresh())
                        .env("HOLDFAST_ADMIN_TOKEN", null)
                        .start()) {
            assertThat(one.token()).isNotEqualTo(other.token());
        }
    }

    private static Path binary() {
        return Path.of(System.getProperty("holdfast.binary"));
    }

    private static Path permit(Path path, String permissions) throws IOException {
        return Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(permissions));
    }
}

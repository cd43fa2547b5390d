package dev.holdfast.browser;

import static org.junit.jupiter.api.Assumptions.abort;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The machine's own Chromium, started once. Playwright is never let download one. */
final class Chromium {
    static final double PATIENCE_MS = 30_000;

    private static final String MISSING =
            "The console's tests need Chromium. Put chromium on PATH, or name the program in CHROMIUM.";
    private static final List<String> QUIET = List.of(
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync");
    private static Browser browser;

    private Chromium() {}

    /** Without Chromium the test is skipped, or in CI fails. */
    static synchronized Browser browser() {
        if (browser == null) {
            Path program = find().orElseGet(Chromium::giveUp);
            Playwright playwright = Playwright.create(
                    new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
            Runtime.getRuntime().addShutdownHook(new Thread(playwright::close));
            PlaywrightAssertions.setDefaultAssertionTimeout(PATIENCE_MS);
            browser = playwright
                    .chromium()
                    .launch(new BrowserType.LaunchOptions()
                            .setExecutablePath(program)
                            .setArgs(QUIET));
        }
        return browser;
    }

    private static Optional<Path> find() {
        return Optional.ofNullable(System.getenv("CHROMIUM"))
                .map(Path::of)
                .or(() -> Stream.of(System.getenv("PATH").split(File.pathSeparator))
                        .flatMap(directory -> Stream.of("chromium", "chromium-browser", "google-chrome")
                                .map(name -> Path.of(directory, name)))
                        .filter(Files::isExecutable)
                        .findFirst());
    }

    private static Path giveUp() {
        if (Boolean.parseBoolean(System.getenv("CI"))) {
            throw new AssertionError(MISSING);
        }
        System.err.println("Skipped. " + MISSING);
        return abort(MISSING);
    }
}

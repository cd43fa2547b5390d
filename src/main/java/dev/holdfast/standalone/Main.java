package dev.holdfast.standalone;

import dev.holdfast.config.BadSetting;
import dev.holdfast.config.Environment;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.annotations.QuarkusMain;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Prepares what Quarkus needs, runs it, and stops the embedded stores once it has stopped. */
@QuarkusMain
public final class Main {
    private static final int EXIT_BAD_SETTING = 2;
    private static final Duration SHUTDOWN_DEADLINE = Duration.ofMinutes(2);

    private final Startup startup = new Startup();
    private final CountDownLatch quarkusStopped = new CountDownLatch(1);
    private volatile boolean quarkusStarted;

    private Main() {}

    public static void main(String... args) {
        new Main().run(args);
    }

    private void run(String... args) {
        Runtime.getRuntime().addShutdownHook(new Thread(this::stop, "stop-stores"));
        try {
            Wiring.use(startup.prepare(new Environment(System.getenv())));
        } catch (BadSetting bad) {
            System.err.println("Holdfast cannot start: " + bad.getMessage());
            System.exit(EXIT_BAD_SETTING);
        }
        // Quarkus would refuse a malformed URL with an empty 400. Urls does it with the reason.
        System.setProperty("vertx.disableURIValidation", "true");
        quarkusStarted = true;
        Quarkus.run(
                null,
                (status, failure) -> {
                    quarkusStopped.countDown();
                    System.exit(status);
                },
                args);
    }

    /** Shutdown hooks run side by side, and Quarkus needs the stores until its own hook is done. */
    private void stop() {
        try {
            if (quarkusStarted && !quarkusStopped.await(SHUTDOWN_DEADLINE.toSeconds(), TimeUnit.SECONDS)) {
                System.err.println("Holdfast did not stop in time. Stopping its stores regardless.");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        startup.close();
    }
}

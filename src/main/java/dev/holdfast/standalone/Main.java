package dev.holdfast.standalone;

import dev.holdfast.config.BadSetting;
import dev.holdfast.config.Environment;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.annotations.QuarkusMain;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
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
            Environment env = new Environment(System.getenv());
            if (List.of(args).equals(List.of("stores"))) {
                runOnlyStores(env);
            }
            Wiring.use(startup.prepare(env));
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

    /** Never returns: a signal ends the process, and its shutdown hook the stores. */
    private void runOnlyStores(Environment env) {
        System.out.println("PostgreSQL and Redis run. Their URLs are in stores.env in " + startup.prepareStores(env));
        new Semaphore(0).acquireUninterruptibly();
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

package dev.holdfast.app.startup;

import dev.holdfast.app.move.DatabaseMove;
import dev.holdfast.platform.config.BadSetting;
import dev.holdfast.platform.config.Environment;
import dev.holdfast.platform.config.Settings;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.annotations.QuarkusMain;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.TimeZone;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The program's entry point. It prepares what Quarkus needs, runs Quarkus, and stops the embedded stores after Quarkus has stopped. */
@QuarkusMain
public final class Main {
    private static final int EXIT_BAD_SETTING = 2;

    /** How much longer than the drain's own limits a stop may take. */
    private static final Duration SHUTDOWN_MARGIN = Duration.ofMinutes(1);

    private final Startup startup = new Startup();
    private final CountDownLatch quarkusStopped = new CountDownLatch(1);

    /** How long the shutdown hook waits for Quarkus to stop. Zero until Quarkus is started. */
    private volatile Duration stopDeadline = Duration.ZERO;

    private Main() {}

    public static void main(String... args) {
        CommandLine.exitUnlessStarting(List.of(args));
        // Zip files and log lines have times without a zone, and those of all nodes must agree.
        TimeZone.setDefault(TimeZone.getTimeZone(ZoneOffset.UTC));
        new Main().run(args);
    }

    private void run(String... args) {
        Runtime.getRuntime().addShutdownHook(new Thread(this::stop, "stop-stores"));
        try {
            Environment env = new Environment(System.getenv());
            List<String> arguments = List.of(args);
            if (arguments.contains(CommandLine.STORES)) {
                runOnlyStores(env);
            }
            if (arguments.contains(CommandLine.MOVE)) {
                System.exit(MoveCommand.run(startup, env, arguments.contains(DatabaseMove.LEAVE_OTHERS)));
            }
            StartupResult prepared = startup.prepare(env);
            QuarkusSetup.use(prepared);
            Settings.Stop stop = prepared.settings().stop();
            stopDeadline = SHUTDOWN_MARGIN.plus(stop.delay()).plus(stop.timeout());
        } catch (BadSetting bad) {
            System.exit(report(bad));
        }
        // Quarkus would refuse a malformed URL with an empty 400. Holdfast checks URLs itself, and gives the reason.
        System.setProperty("vertx.disableURIValidation", "true");
        Quarkus.run(null, this::exit, args);
    }

    private void exit(int status, @Nullable Throwable failure) {
        quarkusStopped.countDown();
        System.exit(failure == null ? status : report(failure));
    }

    /** Never returns. A signal ends the process, and the shutdown hook then stops the stores. */
    private void runOnlyStores(Environment env) {
        System.out.println(
                "The stores that were given no URL run. Their URLs are in stores.env in " + startup.prepareStores(env));
        new Semaphore(0).acquireUninterruptibly();
    }

    /** Prints why the start failed, which Quarkus leaves to its exit handler. Returns the exit status. */
    private static int report(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof BadSetting) {
                System.err.println("Holdfast cannot start: " + cause.getMessage());
                return EXIT_BAD_SETTING;
            }
        }
        System.err.print("Holdfast cannot start: ");
        failure.printStackTrace(System.err);
        return 1;
    }

    /** Stops the stores once Quarkus has stopped. Shutdown hooks run side by side, and Quarkus's own hook still needs the stores. */
    private void stop() {
        try {
            if (!stopDeadline.isZero() && !quarkusStopped.await(stopDeadline.toSeconds(), TimeUnit.SECONDS)) {
                System.err.println("Holdfast did not stop in time. Stopping its stores regardless.");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        startup.close();
    }
}

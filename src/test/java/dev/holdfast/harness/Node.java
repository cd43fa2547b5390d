package dev.holdfast.harness;

import static java.util.Objects.requireNonNull;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * The packaged service as a process of its own, with free ports and its own data directory, which it keeps across
 * restarts. Settings that are changed take effect at the next start.
 */
public final class Node implements AutoCloseable {
    public static final String ADMIN_TOKEN = "admin-token-of-the-tests";

    /** The package of this checkout. */
    public static final Path JAR = Path.of("target", "quarkus-app", "quarkus-run.jar");

    static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    private static final Duration DEADLINE = Duration.ofMinutes(2);

    private static Node shared;

    private final Stores stores;
    private final Map<String, String> env = new HashMap<>();
    private final List<String> jvmOptions = new ArrayList<>(List.of(
            "-Xmx512m",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            // On a small machine there would be one, and no race between loops would ever be met.
            "-Dquarkus.vertx.event-loops-pool-size=2"));
    private final NodeLog log = new NodeLog();
    private final List<ProcessHandle> children = new CopyOnWriteArrayList<>();
    private Path jar = JAR;
    private List<String> launcher;
    private List<String> arguments;
    private List<String> wrapper = List.of();
    private volatile Process process;
    private LoadBalancer balancer;

    private Node(Stores stores) {
        this.stores = stores;
        env("LC_ALL", "C.UTF-8");
        env("HOLDFAST_DATA_DIR", Leftovers.directory("node").toString());
        env("QUARKUS_HTTP_PORT", Fork.freePort());
        env("QUARKUS_MANAGEMENT_PORT", Fork.freePort());
        Leftovers.atExit(this::close);
    }

    /** The running node with default settings that test classes share. Leave it, and its global settings, as they are. */
    public static synchronized Node shared() {
        if (shared == null) {
            shared = on(Stores.fresh()).asShipped().start();
        }
        return shared;
    }

    /** A node that is not yet started. */
    public static Node on(Stores stores) {
        return new Node(stores)
                .env("HOLDFAST_DATABASE_URL", stores.nodeDatabaseUrl())
                .env("HOLDFAST_REDIS_URL", stores.nodeRedisUrl())
                .env("HOLDFAST_ADMIN_TOKEN", ADMIN_TOKEN);
    }

    /** A node that is not yet started, and will provide its own stores and admin token. */
    public static Node standalone() {
        return new Node(null);
    }

    public static boolean isNative() {
        return System.getProperty("holdfast.binary") != null;
    }

    /** Sets a variable, or with null unsets it. */
    public Node env(String name, Object value) {
        env.compute(name, (key, old) -> Objects.toString(value, null));
        return this;
    }

    public Node env(Map<String, ?> variables) {
        variables.forEach(this::env);
        return this;
    }

    /** Such as {@code -Xmx256m}. A native binary gets only {@code -Xm} and {@code -D} options. */
    public Node jvm(String... options) {
        jvmOptions.addAll(List.of(options));
        return this;
    }

    /** Spares a {@link #standalone} node the seconds that unpacking PostgreSQL takes. */
    public Node withUnpackedPostgres() {
        Server.copyUnpackedPostgresTo(dataDir().resolve("stores/programs"));
        return this;
    }

    /** Runs another package than {@link #JAR}, such as an earlier release's. A native binary ignores it. */
    public Node jar(Path other) {
        jar = other;
        // PgBouncer refuses a start-up parameter of 0.1.0.
        if (Production.ENABLED && stores != null && !other.equals(JAR)) {
            env.replace(
                    "HOLDFAST_DATABASE_URL",
                    stores.nodeDatabaseUrl(),
                    stores.postgres().ownerUrl(stores.databaseName()));
        }
        return this;
    }

    /** Starts it with {@code java -jar}, as a user does, and without the {@link ClassArchive}. */
    Node asShipped() {
        return startedBy(List.of("-jar", JAR.toString()));
    }

    /** The arguments of {@code java} that follow the JVM's options. */
    Node startedBy(List<String> javaArguments) {
        arguments = javaArguments;
        return this;
    }

    /** Starts it by this command, in its data directory's parent, in place of the package in {@code target}. */
    public Node launcher(String... command) {
        launcher = List.of(command);
        return env("JAVA_HOME", System.getProperty("java.home")).env("JAVA_OPTS", String.join(" ", jvmOptions));
    }

    /** Starts it through a command that ends by becoming it, such as {@code nsenter}. */
    public Node through(List<String> command) {
        wrapper = command;
        return this;
    }

    /** Starts the process and waits until it serves. */
    public Node start() {
        return launch().awaitStarted();
    }

    /** Starts the process and does not wait. */
    public Node launch() {
        if (isRunning()) {
            throw new IllegalStateException(this + " is running already");
        }
        ProcessBuilder builder = new ProcessBuilder(launcher != null ? launcher : command())
                .redirectErrorStream(true)
                .redirectOutput(log.nextRun());
        if (launcher != null) {
            builder.directory(dataDir().getParent().toFile());
        }
        builder.environment().keySet().removeIf(name -> name.startsWith("HOLDFAST_") || name.startsWith("QUARKUS_"));
        builder.environment().putAll(env);
        process = Unchecked.get(builder::start);
        Leftovers.watch(process.toHandle());
        return this;
    }

    public Node awaitStarted() {
        await().atMost(DEADLINE).pollInterval(Duration.ofMillis(50)).until(() -> !isRunning() || log.showsStart());
        if (!isRunning()) {
            throw new AssertionError(this + " exited with " + process.exitValue() + ":\n" + log.tail());
        }
        adoptChildren();
        return this;
    }

    /** Waits for the process to end by itself, and gives its exit status. */
    public int awaitExit() {
        if (!Unchecked.get(() -> process.waitFor(DEADLINE.toSeconds(), TimeUnit.SECONDS))) {
            throw new AssertionError(this + " is still running:\n" + log.tail());
        }
        return process.exitValue();
    }

    /** SIGTERM, and waits for the end. */
    public void stop() {
        process.destroy();
        awaitExit();
    }

    /** SIGKILL. Embedded stores live on, as they would. */
    public void kill() {
        adoptChildren();
        process.destroyForcibly();
        awaitExit();
    }

    /** Stops the node if it runs, and starts it again. */
    public Node restart() {
        stop();
        return start();
    }

    /** SIGSTOP. A thread that is caught at work will seem blocked, so that warning is allowed from now on. */
    public void freeze() {
        allowInLog(NodeLog.BLOCKED_THREAD);
        signal("STOP");
    }

    public void resume() {
        signal("CONT");
    }

    /** Ends the node and its embedded stores at once. The shared node needs no closing. */
    @Override
    public void close() {
        // The ID of a process that has ended may be another's by now.
        if (isRunning()) {
            kill();
        }
        children.forEach(ProcessHandle::destroy);
    }

    public boolean isRunning() {
        return process != null && process.isAlive();
    }

    public ProcessHandle process() {
        return process.toHandle();
    }

    /** Linux only, as is {@link #residentMebibytes}. */
    public int openFiles() {
        return Path.of("/proc", Long.toString(process.pid()), "fd").toFile().list().length;
    }

    public double residentMebibytes() {
        return Unchecked.get(() -> Files.readAllLines(Path.of("/proc", Long.toString(process.pid()), "status")))
                .stream()
                .filter(line -> line.startsWith("VmRSS:"))
                .mapToDouble(line -> Double.parseDouble(line.replaceAll("\\D", "")) / 1024)
                .sum();
    }

    public String name() {
        return env.getOrDefault("HOLDFAST_NODE_NAME", "local");
    }

    public Stores stores() {
        return requireNonNull(stores, "A standalone node's stores are named in its stores.env");
    }

    public Path dataDir() {
        return Path.of(env.get("HOLDFAST_DATA_DIR"));
    }

    /** The node's own port. */
    public int port() {
        return Integer.parseInt(env.get("QUARKUS_HTTP_PORT"));
    }

    /** Where clients connect. In {@link Production} that is nginx, unless the node is {@link #standalone}. */
    synchronized int clientPort() {
        if (!Production.ENABLED || stores == null) {
            return port();
        }
        if (balancer == null) {
            balancer = new LoadBalancer(port());
        }
        return balancer.port();
    }

    /** For clients, such as {@code http://127.0.0.1:12345}. */
    public String url() {
        return "http://127.0.0.1:" + clientPort();
    }

    /** For peers, which never go through nginx. */
    public String directUrl() {
        return "http://127.0.0.1:" + port();
    }

    public String token() {
        String setting = env.get("HOLDFAST_ADMIN_TOKEN");
        return setting != null
                ? setting
                : Unchecked.get(
                        () -> Files.readString(dataDir().resolve("admin-token")).strip());
    }

    /** The REST API, as the admin. */
    public Api api() {
        return new Api(url() + "/api/v1", token());
    }

    public int managementPort() {
        return Integer.parseInt(env.get("QUARKUS_MANAGEMENT_PORT"));
    }

    /** The management port, for paths such as {@code /q/health/ready}. */
    public Api management() {
        return new Api("http://127.0.0.1:" + managementPort(), null);
    }

    /** The sum of a metric's series that have all these labels, each given as {@code name=value}. Zero if there is none. */
    public double metric(String name, String... labels) {
        return management()
                .request()
                .accept("text/plain")
                .get("/q/metrics")
                .then()
                .statusCode(200)
                .extract()
                .asString()
                .lines()
                .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
                .filter(line -> Stream.of(labels)
                        .map(label -> label.replaceFirst("=", "=\"") + "\"")
                        .allMatch(label -> line.contains("{" + label) || line.contains("," + label)))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
                .sum();
    }

    /** All that the node has printed, over all its starts. */
    public String log() {
        return log.text();
    }

    /** Lets lines with this text pass that would otherwise fail the test. */
    public Node allowInLog(String text) {
        log.allow(text);
        return this;
    }

    @Override
    public String toString() {
        return "node " + name() + " (" + log + ")";
    }

    private List<String> command() {
        List<String> command = new ArrayList<>(wrapper);
        if (isNative()) {
            command.add(System.getProperty("holdfast.binary"));
            jvmOptions.stream().filter(option -> option.matches("-(Xm|D).*")).forEach(command::add);
        } else {
            command.add(JAVA);
            command.addAll(jvmOptions);
            command.addAll(arguments != null ? arguments : defaultArguments());
        }
        return command;
    }

    private List<String> defaultArguments() {
        return ClassArchive.ENABLED && jar.equals(JAR) ? ClassArchive.arguments() : List.of("-jar", jar.toString());
    }

    private void adoptChildren() {
        process.children().forEach(child -> {
            children.add(child);
            Leftovers.watch(child);
        });
    }

    private void signal(String name) {
        if (isRunning()) {
            Unchecked.run(() -> new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                    .start()
                    .waitFor());
        }
    }
}

package dev.holdfast.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Real faults of one replica or one disk. Each lasts until it is closed. */
public final class Faults {
    private static final String STAMP = "holdfast-replica";

    private Faults() {}

    /** A fault that is in force. */
    public interface Fault extends AutoCloseable {
        @Override
        void close();
    }

    /** Runs the steps while the fault is in force. */
    public static void during(Fault fault, Runnable steps) {
        try (fault) {
            steps.run();
        }
    }

    public static Fault movedAway(Path directory) {
        Path away = directory.resolveSibling(directory.getFileName() + ".away");
        Unchecked.run(() -> Files.move(directory, away));
        return () -> Unchecked.run(() -> Files.move(away, directory));
    }

    /** Puts a FIFO where the replica's stamp is read, so that opening the replica hangs. */
    public static Fault hanging(Repo repo) {
        Path stamp = repo.directory().resolve(STAMP);
        Path real = stamp.resolveSibling("real-stamp");
        Path fifo = stamp.resolveSibling("fifo");
        Unchecked.run(() -> {
            new ProcessBuilder("mkfifo", fifo.toString()).start().waitFor();
            Files.createLink(real, stamp);
            Files.move(fifo, stamp, StandardCopyOption.ATOMIC_MOVE);
        });
        return () -> Unchecked.run(() -> {
            try (FileChannel pipe = FileChannel.open(stamp, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
                Files.move(real, stamp, StandardCopyOption.ATOMIC_MOVE);
                // The crawler may be waiting to read it too.
                pipe.write(UTF_8.encode(Files.readString(stamp).repeat(8)));
            }
        });
    }

    /** Rewrites each pack of the replica. Closing puts the good ones back, as a restore would. */
    public static Fault damagedPacks(Repo repo, UnaryOperator<byte[]> damage) {
        Path directory = repo.directory();
        Map<Path, byte[]> good = new HashMap<>();
        Unchecked.run(() -> {
            try (DirectoryStream<Path> packs = Files.newDirectoryStream(directory.resolve("objects/pack"), "*.pack")) {
                for (Path pack : packs) {
                    good.put(pack, Files.readAllBytes(pack));
                }
            }
        });
        Consumer<UnaryOperator<byte[]>> rewrite = change -> {
            good.forEach((pack, bytes) -> replace(pack, change.apply(bytes.clone())));
            // A new stamp file makes the node open the replica again, and forget the packs that it has cached.
            replace(directory.resolve(STAMP), Unchecked.get(() -> Files.readAllBytes(directory.resolve(STAMP))));
        };
        rewrite.accept(damage);
        return () -> rewrite.accept(bytes -> bytes);
    }

    /** Takes the repository's lease once it is free, as another writer would. */
    public static Fault leaseTaken(Repo repo) {
        String key = "holdfast:lease:repository:" + repo.id();
        await().pollInterval(Duration.ofMillis(20))
                .until(() -> repo.node().stores().redis(redis -> redis.setnx(key, "another writer")) == 1);
        return () -> repo.node().stores().redis(redis -> redis.del(key));
    }

    /** Keeps the repository's jobs from becoming due. Those that were postponed stay so for an hour. */
    public static Fault jobsPostponed(Repo repo) {
        Stores stores = repo.node().stores();
        stores.sql("""
                CREATE FUNCTION postpone_job() RETURNS trigger LANGUAGE plpgsql
                  AS 'BEGIN NEW.run_at = now() + interval ''1 hour''; RETURN NEW; END';
                CREATE TRIGGER postpone_job BEFORE INSERT OR UPDATE ON jobs FOR EACH ROW
                  WHEN (NEW.repository_id = %d) EXECUTE FUNCTION postpone_job();
                UPDATE jobs SET run_at = run_at WHERE repository_id = %<d""".formatted(repo.id()));
        return () -> stores.sql("DROP FUNCTION postpone_job CASCADE");
    }

    public static Fault cut(Proxy proxy) {
        proxy.cut();
        return proxy::restore;
    }

    /** Gives the file new content under a new inode, as a rename does. */
    public static void replace(Path file, byte[] bytes) {
        Unchecked.run(() -> Files.move(
                Files.write(file.resolveSibling("replacement"), bytes), file, StandardCopyOption.ATOMIC_MOVE));
    }
}

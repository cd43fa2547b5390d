package dev.holdfast.migrations;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Stores;
import java.util.Map;

/** The node and the databases that the tests of migrations share. Their server is its own, so tests may reconfigure it. */
final class Rig {
    static final Db WORK = archivingServer();
    static final Db FORGE = WORK.sibling("forge");

    /** {@link #WORK}, through a role without any special rights. */
    static final Db PLAIN = new Db("plain", WORK.url().replaceFirst("//.*@", "//plain:secret-of-plain@"));

    static final Proxy PROXY = Proxy.to(WORK.url());
    static final Db PROXIED = new Db("proxied", PROXY.url());

    static final Node NODE = Node.on(Stores.fresh())
            .env(WORK.setting())
            .env(FORGE.setting())
            .env(PLAIN.setting())
            .env(PROXIED.setting())
            .start();

    private Rig() {}

    private static Db archivingServer() {
        Stores stores = Stores.isolated();
        Db db = new Db("work", stores.databaseUrl());
        db.run("CREATE ROLE plain LOGIN PASSWORD 'secret-of-plain'; GRANT CREATE ON SCHEMA public TO plain");
        db.run("ALTER SYSTEM SET archive_mode = on");
        db.run("ALTER SYSTEM SET archive_command = 'true'");
        stores.postgres().stop();
        stores.postgres().start();
        return db;
    }

    /** Changes a setting of the running server, or with {@code DEFAULT} takes the change back. */
    static void configure(String name, String value) {
        WORK.run("ALTER SYSTEM SET %s = %s", name, value);
        WORK.run("SELECT pg_reload_conf()");
    }

    static Job start(Map<String, Object> request) {
        return Job.start(NODE, request);
    }
}

package dev.holdfast.feature.migrations;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.PackageNodes;
import dev.holdfast.harness.PgBouncer;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Stores;
import java.util.Map;

/** The node and the databases that the tests of migrations share. Their server is its own, so tests may reconfigure it. */
final class Rig {
    /** Types and collations in the schema {@code ext}, which is on no search path. */
    static final String TYPES = """
            CREATE SCHEMA ext; GRANT USAGE ON SCHEMA ext TO PUBLIC;
            CREATE EXTENSION citext SCHEMA ext; CREATE EXTENSION ltree SCHEMA ext;
            CREATE COLLATION ext.blind (provider = icu, locale = '@colStrength=secondary', deterministic = false);
            CREATE COLLATION ext.german (provider = icu, locale = 'de');
            CREATE DOMAIN ext.email AS ext.citext; CREATE DOMAIN ext.short AS varchar(5);
            CREATE DOMAIN ext.positive AS int CHECK (VALUE > 0);
            CREATE TYPE ext.pair AS (number int, name ext.citext);
            CREATE TYPE ext.rank AS ENUM (
              'r16', 'r15', 'r14', 'r13', 'r12', 'r11', 'r10', 'r9', 'r8', 'r7', 'r6', 'r5', 'r4', 'r3', 'r2', 'r1');
            CREATE DOMAIN ext.known_rank AS ext.rank""";

    static final Stores SERVERS = Stores.isolated();
    static final Db WORK = archivingServer();
    static final Db FORGE = WORK.sibling("forge");

    /** {@link #WORK}, through a role without any special rights. */
    static final Db PLAIN = new Db("plain", WORK.url().replaceFirst("//.*@", "//plain:secret-of-plain@"));

    /** {@link #WORK}, through a superuser whose default settings a test may change. */
    static final Db UNUSUAL = new Db("unusual", WORK.url().replaceFirst("//.*@", "//unusual:secret-of-unusual@"));

    static final PgBouncer POOLER = new PgBouncer(WORK.url());
    static final Db BY_SESSION = new Db("sessions", POOLER.url("session"));
    static final Db BY_TRANSACTION = new Db("transactions", POOLER.url("transaction"));
    static final Proxy PROXY = Proxy.to(WORK.url());
    static final Db PROXIED = new Db("proxied", PROXY.url());

    static final Node NODE = PackageNodes.startFor(
            Rig.class,
            Node.on(Stores.fresh())
                    .env(WORK.setting())
                    .env(FORGE.setting())
                    .env(PLAIN.setting())
                    .env(UNUSUAL.setting())
                    .env(BY_SESSION.setting())
                    .env(BY_TRANSACTION.setting())
                    .env(PROXIED.setting()));

    private Rig() {}

    private static Db archivingServer() {
        Db db = new Db("work", SERVERS.databaseUrl());
        db.run("CREATE ROLE plain LOGIN PASSWORD 'secret-of-plain'; GRANT CREATE ON SCHEMA public TO plain");
        db.run("CREATE ROLE unusual SUPERUSER LOGIN PASSWORD 'secret-of-unusual'");
        db.run(TYPES);
        db.enableTriggersWithGuards();
        db.run("ALTER SYSTEM SET archive_mode = on");
        db.run("ALTER SYSTEM SET archive_command = 'true'");
        SERVERS.postgres().stop();
        SERVERS.postgres().start();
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

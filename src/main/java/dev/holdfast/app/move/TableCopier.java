package dev.holdfast.app.move;

import java.io.IOException;
import java.io.OutputStream;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.apache.commons.codec.digest.DigestUtils;
import org.postgresql.copy.CopyOut;
import org.postgresql.copy.PGCopyOutputStream;

/**
 * Copies the rows and the sequences of Holdfast's schema, and compares the two sides. The target's catalog says what there is to copy, so a
 * new table needs no change here. Rows are streamed as text, which every version of PostgreSQL reads alike.
 */
final class TableCopier {
    private static final String OWN = "relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())"
            + " AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = pg_class.oid AND deptype = 'e')";

    private static final String TABLES = "SELECT oid FROM pg_class WHERE relkind IN ('r', 'p') AND " + OWN;

    /** Each table with its columns, as COPY takes them. */
    private static final String COLUMNS = """
            SELECT format('%%I (%%s)', relname, string_agg(quote_ident(attname), ', ' ORDER BY attnum))
            FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
            WHERE relkind = 'r' AND attnum > 0 AND NOT attisdropped AND attgenerated = '' AND %s
            GROUP BY relname ORDER BY relname""".formatted(OWN);

    private static final String SEQUENCES = "SELECT quote_ident(relname) FROM pg_class WHERE relkind = 'S' AND " + OWN;

    /**
     * The statements that take foreign keys and triggers out of the way, and those that put them back. A table's owner may run both, while
     * only a superuser may set session_replication_role. A foreign key that is added again checks every row.
     */
    private static final String GUARDS = """
            SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname) AS lift,
                   format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', conrelid::regclass, conname, pg_get_constraintdef(oid)) AS restore, oid
            FROM pg_constraint WHERE contype = 'f' AND conparentid = 0 AND conrelid IN (%1$s)
            UNION ALL
            SELECT format('ALTER TABLE %%s DISABLE TRIGGER %%I', tgrelid::regclass, tgname),
                   format('ALTER TABLE %%s ENABLE %%s TRIGGER %%I', tgrelid::regclass, CASE tgenabled WHEN 'A' THEN 'ALWAYS' END, tgname), oid
            FROM pg_trigger WHERE NOT tgisinternal AND tgenabled IN ('O', 'A') AND tgrelid IN (%1$s)""".formatted(TABLES);

    private final MoveSession source;
    private final MoveSession target;

    /** The rows of a table. {@code hashSum} adds up their SHA-256 hashes, so it does not depend on their order. */
    private record Contents(long rows, BigInteger hashSum) {}

    TableCopier(MoveSession source, MoveSession target) {
        this.source = source;
        this.target = target;
    }

    /** Replaces the target's rows, which the schema's scripts have put there, with the source's. Returns the number of rows. */
    long copy() throws SQLException, IOException {
        List<String> restores = target.column("SELECT restore FROM (" + GUARDS + ") guard ORDER BY oid");
        for (String lift : target.column("SELECT lift FROM (" + GUARDS + ") guard")) {
            target.execute(lift);
        }
        String tables = String.join(", ", target.column("SELECT oid::regclass FROM (" + TABLES + ") own"));
        target.execute("TRUNCATE " + tables);
        long rows = 0;
        for (String table : target.column(COLUMNS)) {
            rows += copyRows(table);
        }
        for (String restore : restores) {
            target.execute(restore);
        }
        for (String sequence : target.column(SEQUENCES)) {
            target.execute(position(source, sequence));
        }
        target.execute("ANALYZE " + tables);
        return rows;
    }

    /** Reads both sides in full, and names the first table or sequence in which they differ. */
    Optional<String> firstDifference() throws SQLException, IOException {
        OutputStream nowhere = OutputStream.nullOutputStream();
        for (String table : target.column(COLUMNS)) {
            if (!read(source, table, nowhere).equals(read(target, table, nowhere))) {
                return Optional.of("the table " + table.substring(0, table.indexOf(" (")));
            }
        }
        for (String sequence : target.column(SEQUENCES)) {
            if (!position(source, sequence).equals(position(target, sequence))) {
                return Optional.of("the sequence " + sequence);
            }
        }
        return Optional.empty();
    }

    private long copyRows(String table) throws SQLException, IOException {
        // A failure leaves the stream open, and the session's end then cancels it. Closing it would end the COPY as if
        // it were whole.
        PGCopyOutputStream rows = new PGCopyOutputStream(target.copies().copyIn("COPY " + table + " FROM STDIN"));
        read(source, table, rows);
        return rows.endCopy();
    }

    private static Contents read(MoveSession session, String table, OutputStream out) throws SQLException, IOException {
        MessageDigest sha256 = DigestUtils.getSha256Digest();
        CopyOut copy = session.copies().copyOut("COPY " + table + " TO STDOUT");
        long rows = 0;
        BigInteger hashSum = BigInteger.ZERO;
        // PostgreSQL sends each row in a message of its own.
        for (byte[] row = copy.readFromCopy(); row != null; row = copy.readFromCopy()) {
            out.write(row);
            rows++;
            hashSum = hashSum.add(new BigInteger(1, sha256.digest(row)));
        }
        return new Contents(rows, hashSum);
    }

    /** Where a sequence stands, as the statement that puts it there. */
    private static String position(MoveSession session, String sequence) throws SQLException {
        return session.column(
                        "SELECT format('SELECT setval(%L, %s, %L)', tableoid::regclass, last_value, is_called) FROM "
                                + sequence)
                .get(0);
    }
}

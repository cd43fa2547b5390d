package dev.holdfast.feature.migrations.rules;

import static dev.holdfast.platform.async.Unis.failIf;

import dev.holdfast.feature.migrations.postgres.Column;
import dev.holdfast.feature.migrations.postgres.SqlText;
import dev.holdfast.feature.migrations.postgres.TypeInspector;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The conversion of a value that is assigned from one column to another. */
public record ColumnConversion(Column from, Column to) {
    /** The types, by their fixed OIDs, for which a cast silently shortens a value that an assignment would refuse. */
    private static final Map<Long, String> CUT_BY_CASTS =
            Map.of(1042L, "bpchar", 1043L, "varchar", 1560L, "bit", 1562L, "varbit");

    /** Refuses a conversion that depends on session settings, because the guard runs in the session of each writer. */
    static Uni<ColumnConversion> of(TypeInspector types, String field, Column from, Column to) {
        String complaint = "is %s, and converting %s to it depends on the session".formatted(to.type(), from.type());
        return types.conversionDependsOnSession(from.base(), to.base())
                .chain(depends -> failIf(depends, () -> Input.invalid(field, complaint)))
                .replaceWith(new ColumnConversion(from, to));
    }

    /** False if every value is sure to fit, so that the table need not be read to check them. */
    boolean canFail() {
        boolean widens =
                to.type().equals("bigint") && Set.of("smallint", "integer").contains(from.type());
        return !widens && !to.type().equals("text") && !to.type().equals(from.type());
    }

    /**
     * The expression for the value that an assignment would store. It rounds and fails as an assignment does, except
     * that it shortens a value which is too long.
     */
    String result(String value) {
        return SqlText.cast(value, to.type());
    }

    /**
     * The condition for a value of the wrong length, if the type has a length. As in an assignment, trailing spaces do
     * not count.
     */
    Optional<String> wrongLength(String value) {
        String scalar = CUT_BY_CASTS.get(to.base().scalarId());
        if (scalar == null || !canFail()) {
            return Optional.empty();
        }
        boolean bits = scalar.endsWith("bit");
        String brackets = to.base().isArray() ? "[]" : "";
        String compared = (bits ? "pg_catalog.varbit" : "pg_catalog.bpchar") + brackets;
        String whole = SqlText.cast(SqlText.cast(value, "pg_catalog." + scalar + brackets), compared);
        String collation = bits ? "" : " COLLATE pg_catalog.\"C\"";
        return Optional.of(whole + " OPERATOR(pg_catalog.<>) " + SqlText.cast(result(value), compared) + collation);
    }
}

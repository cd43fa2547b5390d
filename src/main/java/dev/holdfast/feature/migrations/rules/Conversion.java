package dev.holdfast.feature.migrations.rules;

import dev.holdfast.feature.migrations.postgres.Column;
import dev.holdfast.feature.migrations.postgres.Quote;
import dev.holdfast.feature.migrations.postgres.Types;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What becomes of one column's value when it is assigned to another column. */
public record Conversion(Column from, Column to) {
    /** By their fixed OIDs, the types to whose length a cast silently cuts a value, where an assignment fails. */
    private static final Map<Long, String> CUT_BY_CASTS =
            Map.of(1042L, "bpchar", 1043L, "varchar", 1560L, "bit", 1562L, "varbit");

    /** The guard converts in each writer's session, so the result must not depend on that. */
    static Uni<Conversion> of(Types types, String field, Column from, Column to) {
        return types.conversionDependsOnSession(from.base(), to.base()).map(depends -> {
            if (depends) {
                throw Input.invalid(
                        field,
                        "is %s, and converting %s to it depends on the session".formatted(to.type(), from.type()));
            }
            return new Conversion(from, to);
        });
    }

    /** False where it is plain that every value fits, so that no table is read to find that out. */
    boolean canFail() {
        boolean widens =
                to.type().equals("bigint") && Set.of("smallint", "integer").contains(from.type());
        return !widens && !to.type().equals("text") && !to.type().equals(from.type());
    }

    /** The value that an assignment stores, rounded as it rounds. It fails as that does, unless the value is too long. */
    String result(String value) {
        return Quote.cast(value, to.type());
    }

    /** True for a value of the wrong length. As in an assignment, spaces at the end do not count. */
    Optional<String> wrongLength(String value) {
        String scalar = CUT_BY_CASTS.get(to.base().scalarId());
        if (scalar == null || !canFail()) {
            return Optional.empty();
        }
        boolean bits = scalar.endsWith("bit");
        String brackets = to.base().isArray() ? "[]" : "";
        String compared = (bits ? "pg_catalog.varbit" : "pg_catalog.bpchar") + brackets;
        return Optional.of("%s OPERATOR(pg_catalog.<>) %s%s"
                .formatted(
                        Quote.cast(Quote.cast(value, "pg_catalog." + scalar + brackets), compared),
                        Quote.cast(result(value), compared),
                        bits ? "" : " COLLATE pg_catalog.\"C\""));
    }
}

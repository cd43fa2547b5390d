package dev.holdfast.feature.migrations;

import static dev.holdfast.feature.migrations.Rig.NODE;
import static dev.holdfast.feature.migrations.Rig.WORK;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.hasSize;

import io.restassured.path.json.JsonPath;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** All that depends on a column which would change is named, and no list in the answer is unbounded. */
@Tag("slow")
class MigrationDependentsIT {
    @Test
    void everyKindOfObjectInTheCatalogIsADependent() {
        WORK.run("""
                CREATE TABLE hub_owner (id int PRIMARY KEY, site int, UNIQUE (id, site));
                CREATE TABLE hub (
                  id int PRIMARY KEY, a int, b int DEFAULT 1 REFERENCES hub_owner CONSTRAINT once UNIQUE, c int,
                  twice int GENERATED ALWAYS AS (b * 2) STORED, CHECK (num_nonnulls(a, b) >= 1), CHECK (a > 0),
                  CONSTRAINT small CHECK (b < 9), CONSTRAINT both_set FOREIGN KEY (b, c) REFERENCES hub_owner (id, site) MATCH FULL);
                CREATE TABLE spoke (
                  cascading int CONSTRAINT cascades REFERENCES hub (b) ON UPDATE CASCADE,
                  nulling int CONSTRAINT nulls REFERENCES hub (b) ON UPDATE SET NULL,
                  refusing int CONSTRAINT refuses REFERENCES hub (b), other int REFERENCES hub);
                INSERT INTO hub_owner VALUES (2, 3); INSERT INTO hub VALUES (1, 1, 2, 3); INSERT INTO spoke VALUES (2, 2, 2, 1);
                CREATE INDEX ON hub (b, a); CREATE INDEX hub_partial ON hub (a) WHERE b > 0; CREATE UNIQUE INDEX hub_unique ON hub (c, b);
                CREATE POLICY tenant ON hub USING (b = 1); CREATE POLICY through ON spoke USING (other IN (SELECT b FROM hub));
                CREATE STATISTICS spread ON a, b FROM hub;
                CREATE VIEW hub_json AS SELECT to_json(hub) FROM hub; CREATE VIEW hub_json_again AS TABLE hub_json;
                CREATE RULE noted AS ON DELETE TO hub DO ALSO DELETE FROM spoke WHERE other = OLD.b;
                CREATE FUNCTION pass_on() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
                CREATE TRIGGER of_column AFTER UPDATE OF b ON hub EXECUTE FUNCTION pass_on();
                CREATE TRIGGER by_argument AFTER INSERT ON hub EXECUTE FUNCTION pass_on('a', 'b');
                CREATE TRIGGER unrelated AFTER INSERT ON hub EXECUTE FUNCTION pass_on('ab');
                CREATE PUBLICATION hub_all FOR TABLE hub; CREATE PUBLICATION hub_some FOR TABLE hub (id, a);
                CREATE PUBLICATION hub_filtered FOR TABLE hub (id) WHERE (b > 0) WITH (publish = insert)""");

        JsonPath plan = plan(Job.clearing("hub"));

        assertThat(plan.<Map<String, String>>getList("dependents"))
                .extracting(dependent -> dependent.get("kind") + " " + dependent.get("name"))
                .containsExactlyInAnyOrder(
                        "foreign_key spoke.cascades",
                        "foreign_key spoke.nulls",
                        "foreign_key spoke.refuses",
                        "foreign_key hub.both_set",
                        "constraint hub.once",
                        "constraint hub.small",
                        "generated_column hub.twice",
                        "index hub_partial",
                        "index hub_unique",
                        "policy hub.tenant",
                        "policy spoke.through",
                        "statistics hub.spread",
                        "view hub_json",
                        "view hub_json_again",
                        "rule hub.noted",
                        "trigger hub.of_column",
                        "trigger hub.by_argument",
                        "publication hub_all",
                        "publication hub_filtered");
        problem(NODE.api().post("/migrations", Job.clearing("hub")), 409, "dependents_found");
        assertThat(WORK.column("SELECT spoke::text FROM spoke")).containsExactly("(2,2,2,1)");
    }

    @Test
    void aCopyNamesTheForeignKeysThatItWouldCarryAlong() {
        WORK.run("""
                CREATE TABLE source (id int PRIMARY KEY, a int, b int UNIQUE); CREATE VIEW source_view AS TABLE source;
                CREATE TABLE follower (b int CONSTRAINT follows REFERENCES source (b) ON UPDATE CASCADE)""");

        problem(NODE.api().post("/migrations", Job.copying("source", "a", "b")), 409, "dependents_found")
                .body("dependents.name", contains("follower.follows"));
    }

    @Test
    void acknowledgingTheDependentsThatAreListedShowsTheRest() {
        WORK.run("""
                CREATE TABLE crowd (id int PRIMARY KEY, a int, b int, CONSTRAINT low CHECK (b < 9)) PARTITION BY LIST (id);
                DO $$ BEGIN
                  FOR n IN 1..25 LOOP EXECUTE format('CREATE TABLE crowd_%s PARTITION OF crowd FOR VALUES IN (%1$s)', n); END LOOP;
                  FOR n IN 100..200 LOOP EXECUTE format('CREATE VIEW crowd_view_%s AS TABLE crowd', n); END LOOP;
                END $$""");

        JsonPath plan = plan(Job.clearing("crowd"));
        List<String> listed = plan.getList("unacknowledged");

        assertThat(listed).hasSize(100).startsWith("crowd.low");
        assertThat(plan.getInt("dependents_total")).isEqualTo(102);
        assertThat(plan.getInt("statements_omitted")).isEqualTo(10);
        NODE.api()
                .post("/migrations", Job.clearing("crowd"))
                .body("dependents", hasSize(100))
                .body("detail", containsString("and 2 more"));
        NODE.api()
                .post("/migrations", Job.clearing("crowd", "acknowledge", listed))
                .body("dependents.name", equalTo(List.of("crowd_view_199", "crowd_view_200")));
    }

    private static JsonPath plan(Map<String, Object> request) {
        request.put("dry_run", true);
        return NODE.api().post("/migrations", request).statusCode(200).extract().jsonPath();
    }
}

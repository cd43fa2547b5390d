package dev.holdfast.harness;

import io.restassured.response.ValidatableResponse;
import java.util.UUID;

/** Takes and restores backups of single repositories. */
public final class Backups {
    private Backups() {}

    public static byte[] take(Repo repo) {
        return repo.get("/backup").statusCode(200).extract().asByteArray();
    }

    /** Posts the file under a name of its own. {@code parameters} go on from there, each after an {@code &}. */
    public static ValidatableResponse offer(Node node, byte[] file, String parameters) {
        return node.api()
                .request()
                .contentType("application/octet-stream")
                .body(file)
                .post("/repositories/restore?relative_path=restored-" + UUID.randomUUID() + parameters)
                .then();
    }

    public static Repo restore(Node node, byte[] file) {
        return new Repo(
                node, offer(node, file, "").statusCode(201).extract().jsonPath().getLong("id"));
    }
}

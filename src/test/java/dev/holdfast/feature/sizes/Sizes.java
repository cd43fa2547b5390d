package dev.holdfast.feature.sizes;

import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.containsString;

import dev.holdfast.feature.authoring.Author;
import dev.holdfast.harness.Repo;
import io.restassured.response.ValidatableResponse;
import java.io.File;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** What the tests of sizes and quotas share. */
final class Sizes {
    private Sizes() {}

    /** Bytes that do not compress. */
    static byte[] noise(int length) {
        byte[] bytes = new byte[length];
        ThreadLocalRandom.current().nextBytes(bytes);
        return bytes;
    }

    /** The request for a commit that takes a little more than this in a pack. */
    static Map<String, ?> commitOf(int bytes) {
        String content = Base64.getEncoder().encodeToString(noise(bytes));
        return Author.request(Author.put("file" + content.hashCode(), content));
    }

    static long onDisk(Repo repo) {
        File[] packs =
                repo.directory().resolve("objects/pack").toFile().listFiles((parent, name) -> name.endsWith(".pack"));
        return Stream.of(packs).mapToLong(File::length).sum();
    }

    static long reported(Repo repo) {
        return repo.get("").extract().jsonPath().getLong("size_bytes");
    }

    /** Waits until the size is that of the packs on the node's disk, and gives it. */
    static long awaitSize(Repo repo) {
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(reported(repo)).isEqualTo(onDisk(repo)));
        return onDisk(repo);
    }

    static void setQuota(Repo repo, long bytes) {
        repo.patch(Map.of("quota_bytes", bytes)).statusCode(200);
    }

    static ValidatableResponse pastQuota(ValidatableResponse response) {
        return problem(response, 413, "too_large").body("detail", containsString("quota_bytes"));
    }
}

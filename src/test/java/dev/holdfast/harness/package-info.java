/**
 * What the black-box tests are built on: the packaged service as real processes, real PostgreSQL and Redis, and stock
 * Git. A test that needs nothing special uses {@link dev.holdfast.harness.Node#shared()} and names of its own.
 *
 * <pre>{@code
 * Node node = Node.shared();
 * long id = node.api().post("/repositories", Map.of("relative_path", name)).statusCode(201).extract().jsonPath().getLong("id");
 * Git git = Git.init(node.token());
 * String sha = git.commit("first");
 * git.run("push", cloneUrl, "main");
 *
 * try (Node own = Node.on(Stores.fresh()).env("HOLDFAST_GRACE", "0").start()) { ... }
 * }</pre>
 *
 * <p>Package the service and run one class with {@code mvn verify -Dquick -Dit.test=TokensIT}. If only tests have
 * changed since, {@code mvn -Dquick test-compile failsafe:integration-test failsafe:verify -Dit.test=TokensIT} is
 * quicker. {@code -Dholdfast.binary=<file>} tests a native binary in place of the jar, and {@code bin/test-production}
 * runs the tests on the {@link dev.holdfast.harness.Production} setup. Nodes' logs are kept in
 * {@code target/node-logs}.
 */
@NullMarked
package dev.holdfast.harness;

import org.jspecify.annotations.NullMarked;

/**
 * Benchmarks, which {@code bin/benchmark} runs and {@code mvn verify} does not. Each measures Holdfast and its baseline in
 * the same run, after warm-up and with durability on, and then checks that what was acknowledged is there.
 */
@NullMarked
package dev.holdfast.bench;

import org.jspecify.annotations.NullMarked;

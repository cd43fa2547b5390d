/** The REST API and the gauges of the job queue. The queue itself is in {@code store.jobs}. */
@NullMarked
package dev.holdfast.feature.jobs;

import org.jspecify.annotations.NullMarked;

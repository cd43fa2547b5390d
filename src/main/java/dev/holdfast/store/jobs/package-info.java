/** The durable queue. A job says only "converge this", so running it twice is harmless, and one unfinished job stands for any number of requests. */
@NullMarked
package dev.holdfast.store.jobs;

import org.jspecify.annotations.NullMarked;

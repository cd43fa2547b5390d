/**
 * The job queue in PostgreSQL, and the runner that works it off. A job only says what to bring up to date, so running it twice is
 * harmless, and one unfinished job stands for any number of requests.
 */
@NullMarked
package dev.holdfast.store.jobs;

import org.jspecify.annotations.NullMarked;

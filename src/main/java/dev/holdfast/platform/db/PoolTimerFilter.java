package dev.holdfast.platform.db;

import io.quarkus.logging.LoggingFilter;
import java.util.logging.Filter;
import java.util.logging.LogRecord;
import java.util.stream.Stream;

/**
 * A log filter for a harmless bug in Vert.x. When its pool cannot connect, it fails the query but leaves the query's timer running, and the
 * timer later throws. The caller has had its answer by then, and an outage would log one stack trace for each query.
 */
@LoggingFilter(name = "pool-timer")
public final class PoolTimerFilter implements Filter {
    @Override
    public boolean isLoggable(LogRecord line) {
        return !(line.getThrown() instanceof IllegalStateException thrown
                && "Result is already complete".equals(thrown.getMessage())
                && Stream.of(thrown.getStackTrace())
                        .limit(2)
                        .anyMatch(frame -> frame.getClassName().endsWith(".SqlConnectionPool")));
    }
}

package dev.holdfast.standalone;

import dev.holdfast.config.Settings;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * What is in place when Quarkus boots.
 *
 * @param tokenFile where the admin token is, unless it is a setting
 * @param warnings to log once there is a log
 */
record Prepared(
        Settings settings,
        RedisUrl redis,
        Listener api,
        Listener management,
        Optional<Path> tokenFile,
        List<String> warnings) {}

package dev.holdfast.app.startup;

import dev.holdfast.platform.config.Settings;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * What is in place when Quarkus boots.
 *
 * @param tokenFile where the admin token is, unless it is a setting
 * @param warnings to log once there is a log
 */
record StartupResult(
        Settings settings,
        RedisUrl redis,
        ListenAddress api,
        ListenAddress management,
        Optional<Path> tokenFile,
        List<String> warnings) {}

package dev.holdfast.app.startup;

import dev.holdfast.platform.config.Settings;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * What {@link Startup} has prepared by the time Quarkus boots.
 *
 * @param tokenFile the file that holds the admin token, or empty if the token is a setting
 * @param warnings to be logged once logging has started
 */
record StartupResult(
        Settings settings,
        RedisUrl redis,
        ListenAddress api,
        ListenAddress management,
        Optional<Path> tokenFile,
        List<String> warnings) {}

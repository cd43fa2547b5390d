package dev.holdfast.disk.adopt;

import java.nio.file.Path;
import java.util.function.Consumer;

/**
 * A replica on this disk of the fork network that an adopted repository joins. It is read without a lock, so its files may vanish.
 *
 * @param onDamage is told what was found wrong with one of its packs
 */
public record RelativeReplica(Path directory, Consumer<String> onDamage) {}

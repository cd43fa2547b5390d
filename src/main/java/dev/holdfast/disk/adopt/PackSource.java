package dev.holdfast.disk.adopt;

import java.nio.file.Path;

/**
 * A repository whose packs an adopted one may link: a lender, or a relative's replica on this disk. It is read without a lock, so its
 * files may vanish.
 *
 * @param onDamage is run if one of its files turns out to be damaged
 */
public record PackSource(Path directory, Runnable onDamage) {}

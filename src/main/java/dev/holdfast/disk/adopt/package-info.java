/**
 * The work on disk that turns an existing bare repository into a replica.
 * {@link DirectoryAdopter} describes the steps.
 */
@NullMarked
package dev.holdfast.disk.adopt;

import org.jspecify.annotations.NullMarked;

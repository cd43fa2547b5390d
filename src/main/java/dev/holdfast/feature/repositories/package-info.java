/** Creating, finding and renaming repositories. Names live only in the catalog, so none of this moves a file. */
@NullMarked
package dev.holdfast.feature.repositories;

import org.jspecify.annotations.NullMarked;

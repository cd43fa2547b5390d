/**
 * What restores and imports share. A replica is <i>staged</i>, which means filled and checked in a node's scratch directory, and only
 * then becomes a repository.
 */
@NullMarked
package dev.holdfast.feature.backup.staging;

import org.jspecify.annotations.NullMarked;

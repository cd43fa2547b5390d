/**
 * Keeps a cluster whole: the reconciler, verification, and the calls that show and steer nodes and
 * replicas. Also what follows a loss: adoption, the crawler, and accepting lost data.
 */
@NullMarked
package dev.holdfast.feature.cluster;

import org.jspecify.annotations.NullMarked;

/** Webhooks: cursors on the event feed that Holdfast keeps itself. One node at a time sends each webhook's events to its receiver. */
@NullMarked
package dev.holdfast.feature.webhooks;

import org.jspecify.annotations.NullMarked;

/** The tables that say which repositories exist, what they are called, and where their replicas lie. */
@NullMarked
package dev.holdfast.store.catalog;

import org.jspecify.annotations.NullMarked;

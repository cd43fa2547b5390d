/**
 * Who is calling, what the caller may do, and whether the node has room for the request. Tokens name repositories by ID, so nothing here
 * depends on the catalog.
 */
@NullMarked
package dev.holdfast.platform.access;

import org.jspecify.annotations.NullMarked;

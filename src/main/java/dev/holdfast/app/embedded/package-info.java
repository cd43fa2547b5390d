/** The PostgreSQL and Redis that a node runs as child processes when it is given no URLs for them. The native binary leaves them out. */
@NullMarked
package dev.holdfast.app.embedded;

import org.jspecify.annotations.NullMarked;

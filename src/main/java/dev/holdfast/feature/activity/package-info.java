/** The last minutes of writes, waiting pins and free disk. Each node stores its own samples in PostgreSQL, where any node reads them all. */
@NullMarked
package dev.holdfast.feature.activity;

import org.jspecify.annotations.NullMarked;

/**
 * Background migrations, which change every row of a large table in another PostgreSQL database while its application
 * runs. This package holds the API and the checks that accept or refuse a request; docs/migrations.md defines the
 * terms.
 */
@NullMarked
package dev.holdfast.feature.migrations;

import org.jspecify.annotations.NullMarked;

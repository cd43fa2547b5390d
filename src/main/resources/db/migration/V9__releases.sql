-- Raised whenever a pin loses its last owner. A write that brings its own owners is void once this has moved.
ALTER TABLE repositories ADD COLUMN releases bigint NOT NULL DEFAULT 0;

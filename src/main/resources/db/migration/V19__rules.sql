-- A repository's rules about who may change which ref, in the order in which they were given.
CREATE TABLE rules (
    repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
    position      integer NOT NULL,
    pattern       text NOT NULL,
    deny          text[] NOT NULL,
    unless_scope  text,
    hidden        boolean NOT NULL,
    PRIMARY KEY (repository_id, position)
);

-- Which features a node knows, and the process that said so. An older version fills neither column. If it registers under the same name,
-- it changes process_id, and the level no longer counts.
ALTER TABLE nodes
    ADD COLUMN feature_level    integer NOT NULL DEFAULT 0,
    ADD COLUMN level_process_id uuid;

-- What a corrupt replica has lost, when there was no other to copy. The arrays hold the first entries, and the counts are complete.
CREATE TABLE losses (
    repository_id bigint NOT NULL,
    node          text COLLATE "C" NOT NULL,
    objects       text[] NOT NULL,
    object_count  integer NOT NULL,
    refs          text[] NOT NULL,
    ref_count     integer NOT NULL,
    pins          text[] NOT NULL,
    pin_count     integer NOT NULL,
    PRIMARY KEY (repository_id, node),
    FOREIGN KEY (repository_id, node) REFERENCES replicas ON UPDATE CASCADE ON DELETE CASCADE
);

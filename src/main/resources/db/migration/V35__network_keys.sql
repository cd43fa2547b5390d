-- The members of a fork network have the same origin # id, which a replica's stamp shows too. ReplicaTarget.networkKey explains it.
CREATE INDEX repositories_by_network_key ON repositories ((origin # id));
CREATE INDEX deleted_repositories_by_network_key ON deleted_repositories ((origin # id));
